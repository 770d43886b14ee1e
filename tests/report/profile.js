// The views of a profile. trace-page.t has made the files, from tests/profile/service.jq.
import assert from 'node:assert/strict';
import {
  PHONE,
  assertAllViewsSound,
  assertNear,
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

const { waits, functions } = tables('summary', 'service.json');
const browser = await launch();

/** Each frame's name, level and share of the width. */
async function frames(page) {
  await settle(page);
  return view(page)
    .locator('.frame')
    .evaluateAll((all) =>
      all.map(({ textContent, style }) => [textContent, parseInt(style.top) / 22, parseFloat(style.width)]),
    );
}

async function assertFrame(page, name, level, percent) {
  const found = (await frames(page)).find((frame) => frame[0] === name && frame[1] === level);
  assert(found, `no ${name} at level ${level}`);
  assertNear(found[2], percent, 0.1);
}

async function selectInTimeline(page, name) {
  await view(page).getByRole('searchbox').fill(name);
  await view(page).getByRole('button', { name: 'Next match' }).click();
  await view(page).locator(`.details h3:text-is("${name}")`).waitFor();
  return factsIn(view(page).locator('.details'));
}

await inReport(browser, 'report.html', {
  async 'the first answer leads to the sleep, and the tables are those of lever summary'(page) {
    await view(page).getByRole('link', { name: 'See in Waits' }).first().click();
    assert.match(await view(page).locator('tr[aria-expanded=true]').textContent(), /refill.*cache_lock/);
    await assertTable(tableIn(page, 'waits'), waits, {
      in: 'function',
      total: 'total_ns',
      'ended by': 'waker',
    });
  },

  async "a function's row opens on its source, with each line's share"(page) {
    await visit(page, 'Functions');
    await assertTable(tableIn(page, 'functions'), functions, {
      function: 'name',
      self: 'self_ns',
      total: 'total_ns',
    });
    await tableIn(page, 'functions').locator('tr[data-row]').first().click();
    const lines = await view(page).locator('.listing .line').allTextContents();
    assert.match(lines.join('\n'), /^1void parse.*\n75\.0%2 +scan.*\n25\.0%3 +memcpy.*\n25\.0%4 +if/);
  },

  async 'the timeline has states, with an arrow from the waker, and samples joined into stacks'(page) {
    await visit(page, 'Timeline');
    const wait = await selectInTimeline(page, 'blocked: lock');
    assert.match(wait.duration, /^30\.0\sms/);
    assert.deepEqual([wait.on, wait.for, wait['ended by']], ['state: b (9)', 'cache_lock', 'lookup']);
    await selectInTimeline(page, 'in line for a core');
    await view(page)
      .getByRole('button', { name: /^From .* on state: a/ })
      .waitFor();
    const joined = await selectInTimeline(page, 'memcpy');
    assert.match(joined.duration, /^30\.0\sms/);
    assert.equal(joined.on, 'samples: b (9)');
  },

  async 'the flame graph switches between CPU, waiting and memory, and inverts'(page) {
    await visit(page, 'Flame graph');
    await assertFrame(page, 'memcpy', 4, 25);
    await view(page).getByRole('checkbox', { name: 'Invert' }).check();
    await assertFrame(page, 'memcpy', 1, 25);
    await assertFrame(page, 'parse', 1, 75);
    await view(page).getByRole('button', { name: 'Waiting' }).click();
    await assertFrame(page, 'usleep', 1, (100 * 40) / 170);
    await view(page).getByRole('checkbox', { name: 'Invert' }).uncheck();
    await assertFrame(page, 'refill', 3, (100 * 40) / 170);
    await view(page).getByRole('button', { name: 'Memory' }).click();
    await view(page).locator('.frame:text-is("parse")').first().click();
    assert.match((await factsIn(view(page).locator('.details'))).total, /^4(\.00)?\sKiB/);
  },
});

await inReport(browser, 'report.html', { 'every view fits a phone': assertAllViewsSound }, PHONE);
await browser.close();
