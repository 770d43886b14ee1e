// The view of a comparison, with its differential flame graph. changes-page.t has made the files.
import assert from 'node:assert/strict';
import {
  PHONE,
  assertNear,
  assertShows,
  assertTable,
  factsIn,
  inReport,
  launch,
  settle,
  tableIn,
  tables,
  view,
  visit,
} from './browser.js';

const { program, change_tree: paths } = tables('diff', 'comparison/baseline', 'comparison/current', '--tree');
const numberOf = (kind, name) =>
  paths.findIndex((row) => row.kind === kind && row.name === name && row.verdict !== 'noise');
const frameAt = (page, number) => view(page).locator(`.frame[data-row="${number}"]`);
const frameOf = (page, kind, name) => frameAt(page, numberOf(kind, name));
const show = (page, title) => view(page).getByRole('button', { name: title, exact: true }).click();
const colourOf = (element) => element.evaluate((each) => getComputedStyle(each).backgroundColor);
const keyFor = (page, words) => view(page).locator('.legend li', { hasText: words }).locator('.swatch');

const browser = await launch();
await inReport(browser, 'changes.html', {
  async 'the whole program is the first answer, and the first card'(page) {
    const answer = page.locator('.answer').first();
    const row = program.find((each) => each.verdict === 'worse');
    assertShows(await answer.locator('.figure strong').textContent(), row.change);
    await visit(page, 'Changes');
    const columns = { verdict: 'verdict', by: 'change', baseline: 'baseline_ns', current: 'current_ns' };
    await assertTable(tableIn(view(page).locator('.card').first(), 'program'), program, columns);
  },

  async "each frame has its path's width, and the colour of its verdict"(page) {
    await show(page, 'CPU');
    const whole = paths
      .filter((row) => row.kind === 'function' && row.parent === null)
      .reduce((sum, row) => sum + row.width_ns, 0);
    const { width } = await view(page).locator('.flame').boundingBox();
    for (const [name, words] of [
      ['parse', 'slower or new'],
      ['fill_cache', 'faster or gone'],
    ]) {
      const frame = frameOf(page, 'function', name);
      const share = paths[numberOf('function', name)].width_ns / whole;
      assertNear((await frame.boundingBox()).width, share * width, 1.5);
      assert.equal(await colourOf(frame), await colourOf(keyFor(page, words)));
    }
    assert.notEqual(await colourOf(keyFor(page, 'or new')), await colourOf(keyFor(page, 'or gone')));
  },

  async "a click gives both sides' times, and the address keeps the zoom"(page) {
    const row = paths[numberOf('function', 'parse')];
    await frameOf(page, 'function', 'parse').click();
    await page.waitForURL(/frame=/);
    await page.reload();
    await view(page).locator('.details h3').waitFor();
    const facts = await factsIn(view(page).locator('.details'));
    assert.equal(facts.verdict, 'worse');
    assertShows(facts.baseline, row.baseline_ns);
    assertShows(facts.current, row.current_ns);
    assertShows(facts['in self'], row.self_change_ns);
  },

  async 'the waits and the zones have graphs of their own'(page) {
    await show(page, 'Waiting');
    assert.match(await frameOf(page, 'wait', 'main').getAttribute('class'), /\bslower/);
    await show(page, 'Zones');
    const zones = await view(page)
      .locator('.frame[data-row]')
      .evaluateAll((all) => all.map((each) => each.dataset.row));
    assert(zones.some((number) => paths[number].name === 'parse zone'));
    assert(zones.every((number) => paths[number].kind === 'zone'));
  },
});

await inReport(
  browser,
  'changes.html',
  {
    async 'on a phone, the changes fit'(page) {
      await visit(page, 'Changes');
      await settle(page);
      assert((await view(page).locator('.frame').count()) > 1);
      assert((await page.evaluate(() => document.documentElement.scrollWidth)) <= PHONE.viewport.width);
    },
  },
  PHONE,
);

await inReport(browser, 'same.html', {
  async 'against itself, nothing is coloured'(page) {
    await visit(page, 'Changes');
    const frames = view(page).locator('.frame');
    assert((await frames.count()) > 3);
    assert.equal(await view(page).locator('.frame.fill-8').count(), await frames.count());
  },
});
await browser.close();
