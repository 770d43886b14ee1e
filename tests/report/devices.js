// The views of a GPU's work, of kernels and of an MPI job. devices-page.t has made the files.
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
  tableIn,
  tables,
  view,
  visit,
} from './browser.js';

const gpu = tables('gpu', 'slow.lever');
const kernel = tables('kernel', 'ticks.lever');
const job = tables('summary', 'job.lever');
const total = (kind) => gpu.totals.find((row) => row.kind === kind);
const about = (table, name, region) =>
  kernel[table].filter((row) => row.kernel === name && row.region === region);

/** That each named part of a bar is as long as its time, and tells it. */
async function assertParts(line, times) {
  const parts = await line
    .locator('.parts > div')
    .evaluateAll((all) => all.map((part) => [part.ariaLabel, part.getBoundingClientRect().width]));
  const partFor = (name) => parts.find(([label]) => label.startsWith(`${name}: `));
  const [[longest, most]] = Object.entries(times).sort(([, a], [, b]) => b - a);
  assert(most > 0);
  for (const [name, ns] of Object.entries(times).filter(([, each]) => each)) {
    assertShows(partFor(name)[0].split(': ')[1], ns);
    assertNear(partFor(name)[1], (ns / most) * partFor(longest)[1], 1);
  }
}

const browser = await launch();
await inReport(browser, 'devices.html', {
  async 'a wasted transfer is on the first screen, with its directive, and leads to its finding'(page) {
    const answer = page
      .locator('.answer', { hasText: gpu.findings[0].problem.replace(/(\d) us\b/g, '$1 µs') })
      .first();
    assertShows(await answer.locator('.figure strong').textContent(), gpu.findings[0].wall_saving_ns);
    assert.match(
      await answer.locator('.source-line').textContent(),
      new RegExp(`^jacobi.c:${gpu.findings[0].line}#pragma acc`),
    );
    await answer.getByRole('link').click();
    const shown = await factsIn(page.locator('.finding:focus'));
    assertShows(shown.saves, gpu.findings[0].saving_ns);
    assert.equal(await page.locator('.finding').count(), gpu.findings.length);
    assert.equal(
      await downloadCsv(page, 'findings'),
      lever('gpu', 'slow.lever', '--table=findings', '--format=csv'),
    );
  },

  async 'transfers stand against compute as lever gpu counts them'(page) {
    await settle(page);
    const lines = page.locator('.balance .lines .line');
    await assertParts(lines.nth(0), { kernels: total('kernel').total_ns });
    await assertParts(lines.nth(1), { uploads: total('h2d').total_ns, downloads: total('d2h').total_ns });
    assertShows((await factsIn(view(page))).uploaded, total('h2d').bytes);
    await assertTable(tableIn(page, 'totals'), gpu.totals, {
      kind: 'kind',
      count: 'count',
      time: 'total_ns',
    });
  },

  async "a device's work is on the timeline, with an arrow from its call"(page) {
    await visit(page, 'Timeline');
    await page.keyboard.press('/');
    await page.keyboard.type(gpu.kernels[0].name);
    assertShows(await view(page).locator('.found').textContent(), gpu.kernels[0].count);
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name: /^From acc compute/ }).click();
    await view(page).locator('h3:text-is("acc compute")').waitFor();
    assert.equal(await view(page).locator('mark .number').textContent(), `${gpu.kernels[0].line}`);
  },

  async "each region's histogram has lever kernel's bins, in ticks"(page) {
    await visit(page, 'Kernels');
    await page.getByRole('button', { name: 'branch', exact: true }).click();
    await settle(page);
    const row = kernel.regions.findIndex((region) => region.region === 'rare');
    const card = page.locator(`.regions [data-row="${row}"]`);
    const labels = await card.locator('.bin').evaluateAll((bins) => bins.map((bin) => bin.ariaLabel));
    const shown = labels.map((label) => label.replaceAll(',', '').match(/\d+/g).map(Number));
    assert(shown.length > 0);
    assert.deepEqual(
      shown,
      about('histograms', 'branch', 'rare').map((bin) => [bin.count, bin.low_ticks, bin.high_ticks]),
    );
    assertShows((await factsIn(card)).p50, kernel.regions[row].p50_ticks);
    assert.doesNotMatch(await view(page).textContent(), /\d\s[nµm]?s\b/);
  },

  async 'the heat map shows the lanes that enter a branch, and the keys read its cells'(page) {
    await page.getByRole('button', { name: 'rare', exact: true }).click();
    await settle(page);
    const cells = about('heat', 'branch', 'rare');
    const fills = await page
      .locator('.cells rect')
      .evaluateAll((all) => all.map((cell) => getComputedStyle(cell).fill));
    const idle = fills[cells.findIndex((cell) => !cell.slowest_ticks)];
    assert.deepEqual(
      fills.map((fill) => fill !== idle),
      cells.map((cell) => cell.slowest_ticks > 0),
    );
    await page.locator('.cells').focus();
    for (const key of ['Right', 'Up', 'Up', 'Up', 'Up']) await page.keyboard.press(`Arrow${key}`);
    const [ticks, place] = (await page.locator('.cells').getAttribute('aria-label')).split('; ');
    assert.equal(place, 'workgroup 1, lane 4');
    assertShows(ticks, cells.find((cell) => cell.first_workgroup === 1 && cell.lane === 4).slowest_ticks);
  },

  async 'its strongest cell is of the workgroup that the table calls the slowest'(page) {
    const labels = await page.locator('.cells rect').evaluateAll((all) => all.map((cell) => cell.ariaLabel));
    const [{ slowest, max_ticks: most }] = about('imbalance', 'branch', 'rare');
    const ticksIn = (label) => parseInt(label.replaceAll(',', ''));
    assert.equal(Math.max(...labels.map(ticksIn)), most);
    assert(labels.some((label) => ticksIn(label) === most && label.includes(`workgroup ${slowest},`)));
    assert.equal((await downloadCsv(page, 'heat')).trim().split('\n').length, labels.length + 1);
  },

  async 'the latency plot has a point for each working set'(page) {
    await page.getByRole('button', { name: 'chase', exact: true }).click();
    await settle(page);
    const dots = await page
      .locator('.latency .dot')
      .evaluateAll((all) => all.map((dot) => [dot.ariaLabel, dot.cy.baseVal.value]));
    const isLog = (await page.locator('.latency .title').last().textContent()).includes('log');
    const y = await axisOf(page.locator('.latency'), 'y', isLog ? Math.log : Number);
    assert(dots.length > 1);
    assert.equal(dots.length, kernel.series.length);
    kernel.series.forEach(({ value, ticks_per_step: ticks }, i) => {
      assertShows(dots[i][0].split('; ')[1], value);
      assertNear(y(dots[i][1]), isLog ? Math.log(ticks) : ticks, Math.abs(y(1) - y(0)));
    });
  },
});

await inReport(browser, 'job.html', {
  async "the slow rank is named first, and each rank's work and waiting are lever summary's"(page) {
    const answer = page.locator('.answer').first();
    assert.match(await answer.locator('.sentence').textContent(), /^Rank 1 is late from solve,/);
    await answer.getByRole('link').click();
    await page.locator('.stacks .parts').first().waitFor();
    for (const [i, rank] of job.ranks.entries()) {
      const times = { work: rank.work_ns, 'at collectives': rank.collective_ns };
      await assertParts(page.locator('.stacks .lines .line').nth(i), times);
    }
    await assertTable(tableIn(page, 'ranks'), job.ranks, {
      rank: 'rank',
      work: 'work_ns',
      caused: 'caused_ns',
    });
    await assertTable(tableIn(page, 'imbalance'), job.imbalance, { max: 'max_ns', 'on rank': 'max_rank' });
  },
});

await inReport(browser, 'crowd.html', {
  async 'three ranks that are equally late are all named'(page) {
    const sentences = await page.locator('.answer .sentence').allTextContents();
    const lists = [...sentences.join().matchAll(/Ranks? ([\d, -]+) (is|are|work)/g)].map((match) => match[1]);
    const named = lists.join().replace('1-3', '1,2,3').match(/\d/g);
    assert.deepEqual([...new Set(named)].sort(), ['1', '2', '3'], sentences.join());
  },
});

await inReport(browser, 'all.html', { 'on a phone, every view fits': assertAllViewsSound }, PHONE);
await browser.close();
