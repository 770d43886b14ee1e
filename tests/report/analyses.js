// The views of a causal profile, a comparison and a build. analyses-page.t has made the files.
import assert from 'node:assert/strict';
import {
  PHONE,
  assertAllViewsSound,
  assertNear,
  assertShows,
  assertTable,
  axisOf,
  downloadCsv,
  factsIn,
  inReport,
  launch,
  lever,
  settle,
  shownRows,
  tableIn,
  tables,
  view,
  visit,
} from './browser.js';

const BUILD = 'project/build/lever';
const { curves, targets } = tables('causal', 'report', 'profile.coz');
const { changes } = tables('diff', 'before', 'after');
const build = tables('build', 'summary', BUILD);
const { savings } = tables('build', 'whatif', BUILD);
const CHANGES = { verdict: 'verdict', change: 'change_ns', baseline: 'baseline_ns', current: 'current_ns' };

const browser = await launch();
await inReport(browser, 'run.html', {
  async 'a regression comes first, and leads to its row'(page) {
    const answer = page.locator('.answer').first();
    const row = changes.findIndex((each) => each.name === 'outer');
    assertShows(await answer.locator('.figure strong').textContent(), changes[row].change);
    await answer.getByRole('link').click();
    assert.equal(await page.locator('tr:focus').getAttribute('data-row'), `${row}`);
  },

  async 'regressions, improvements and noise are apart, as lever diff judges them'(page) {
    const namesIn = async (scope) =>
      (await assertTable(tableIn(view(page).locator(scope), 'changes'), changes, CHANGES)).map(
        (row) => row.zone,
      );
    const judged = (...verdicts) =>
      changes.filter((row) => verdicts.includes(row.verdict)).map((row) => row.name);
    assert.deepEqual(await namesIn('.card.worse'), judged('worse', 'added'));
    assert.deepEqual(await namesIn('.card.better'), judged('better', 'removed'));
    const noise = tableIn(page.locator('.aside'), 'changes');
    assert(await noise.isHidden());
    await page.locator('summary', { hasText: 'within noise' }).click();
    assert.deepEqual(
      (await shownRows(noise)).map((row) => row.zone),
      judged('noise'),
    );
    const csv = lever('diff', 'before', 'after', '--format', 'csv').split(/^/m);
    const worse = csv.filter((line, i) => !i || /,(worse|added),/.test(line));
    assert.equal(await downloadCsv(page, 'regressions'), worse.join(''));
  },

  async "each curve has its target's points, shape and line, on shared axes"(page) {
    await visit(page, 'Causal');
    assert(targets.length > 1);
    for (const [number, target] of targets.entries()) {
      const card = page.locator(`.target[data-row="${number}"]`);
      const [x, y] = [await axisOf(card, 'x'), await axisOf(card, 'y')];
      const dots = await card
        .locator('.dot')
        .evaluateAll((all) => all.map((dot) => [dot.cx, dot.cy].map((at) => at.baseVal.value)));
      const points = curves.filter((row) => row.curve === target.curve);
      assert(points.length > 0);
      assert.equal(dots.length, points.length);
      dots.forEach(([cx, cy], i) => {
        assertNear(x(cx), points[i].speedup, 0.005);
        assertNear(y(cy), points[i].gain, Math.abs(y(1) - y(0)));
      });
      assertShows(await card.locator('.gain strong').textContent(), target.gain);
      assert.equal(await card.locator('.shape').textContent(), target.verdict);
      assert((await card.locator('mark').textContent()).includes(target.text));
    }
    assert.equal(new Set(await page.locator('.target .axis.y').allTextContents()).size, 1);
    await assertTable(tableIn(page, 'targets'), targets, {
      Samples: 'share',
      Gain: 'gain',
      From: 'gain_low',
    });
    assert.equal(
      await downloadCsv(page, 'curves'),
      lever('causal', 'report', 'profile.coz', '--format', 'csv'),
    );
  },

  async 'each target stands at its share and its gain, and leads to its curve'(page) {
    const chart = page.locator('.scatter');
    const [x, y] = [await axisOf(chart, 'x'), await axisOf(chart, 'y')];
    const paths = await chart
      .locator('.marker')
      .evaluateAll((all) => all.map((each) => each.getAttribute('d')));
    assert.equal(paths.length, targets.length);
    paths.forEach((path, i) => {
      const [across, up] = path.slice(1).split(/[,m]/).map(Number);
      assertNear(x(across), targets[i].share, 0.005);
      assertNear(y(up), targets[i].gain, Math.abs(y(1) - y(0)));
    });
    await chart.locator('.marker').last().click();
    assert.equal(await page.locator('.target:focus').getAttribute('data-row'), `${targets.length - 1}`);
  },
});

await inReport(browser, 'build.html', {
  async 'the include to remove is named, with its line and its saving'(page) {
    const answer = page.locator('.answer', { hasText: 'removing the include' });
    const best = savings.find((row) => row.action === 'remove-include');
    assertShows(await answer.locator('.figure strong').textContent(), best.cpu_share);
    assert.equal(await answer.locator('.place').textContent(), `${best.file}:${best.line}`);
    assert.match(await answer.locator('.source-line code').textContent(), /^#include/);
    await answer.getByRole('link').click();
    await page.locator('tr.opened').waitFor();
    const shown = await shownRows(tableIn(page, 'savings'));
    for (const row of shown) {
      const target = row.target.replace(/:\d+ ->/, ' ->');
      const saving = savings.find((each) => each.action === row['estimate for'] && each.target === target);
      assertShows(row['CPU saved'], saving.cpu_saving_ns);
      assertShows(row['wall saved'], saving.wall_saving_ns);
    }
    assert(shown.length > 2);
  },

  async "the build's timeline has its critical path"(page) {
    const figures = await factsIn(page.locator('.view:not([hidden])'));
    assertShows(figures['wall time'], build.build[0].wall_ns);
    assertShows(figures['critical path'], build.build[0].critical_path_ns);
    await assertTable(tableIn(page, 'critical_path'), build.critical_path, { time: 'total_ns' });
    await assertTable(tableIn(page, 'tus'), build.tus, { 'translation unit': 'name', total: 'total_ns' });
    const timeline = view(page).locator('.timeline');
    await timeline.getByRole('searchbox').fill(build.critical_path[0].name);
    await page.keyboard.press('Enter');
    await page.keyboard.press('Escape');
    for (const step of build.critical_path) {
      await settle(page);
      assert.equal(await timeline.locator('h3').textContent(), step.name);
      const shown = await factsIn(timeline);
      assert.equal(shown.category, 'critical path');
      assertShows(shown.duration, step.total_ns);
      await page.keyboard.press('ArrowRight');
    }
  },

  async 'headers sort and filter, and show the chain that includes them'(page) {
    await visit(page, 'Headers');
    const table = tableIn(page, 'headers');
    await assertTable(table, build.headers, { total: 'total_ns', self: 'self_ns', times: 'count' });
    await table.getByRole('button', { name: 'self' }).click();
    assert.equal((await shownRows(table))[0].header, 'tables.h');
    await view(page).getByRole('searchbox').fill('stdio.h');
    const wanted = build.headers.filter((row) => `${row.name} ${row.chain}`.includes('stdio.h'));
    const shown = await shownRows(table);
    assert.deepEqual(new Set(shown.map((row) => build.headers[row.$])), new Set(wanted));
    await table.locator('tr[data-row]').first().click();
    assert.equal((await factsIn(table)).chain, build.headers[shown[0].$].chain);
  },

  async "the build's changes are those of lever build diff"(page) {
    await visit(page, 'Changes');
    const rows = tables('build', 'diff', `${BUILD}/compile_time/baseline_raw_traces`, BUILD).changes;
    const shown = await assertTable(tableIn(page.locator('.card.worse'), 'changes'), rows, CHANGES);
    assert(shown.some((row) => row.name === 'tables.h' && row.verdict === 'added'));
    assert.equal(await page.locator('.card.worse th').first().textContent(), 'name');
    await page.getByText('within noise').first().click();
    const noise = (await shownRows(page.locator('.aside table'))).map((row) => rows[row.$].verdict);
    assert(noise.length > 5 && noise.every((verdict) => verdict === 'noise'));
  },
});

await inReport(browser, 'all.html', { 'on a phone, every view fits': assertAllViewsSound }, PHONE);
await browser.close();
