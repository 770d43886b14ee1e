// The views of a trace. trace-page.t has made the files.
import assert from 'node:assert/strict';
import {
  IN_FIREFOX,
  PHONE,
  assertAllViewsSound,
  assertNear,
  assertShows,
  assertTable,
  downloadCsv,
  factsIn,
  inReport,
  launch,
  lever,
  settle,
  shownRows,
  tableIn,
  tables,
  tap,
  view,
  visit,
} from './browser.js';

const { zones, counters } = tables('summary', 'trace.lever');
const { tree } = tables('summary', '--tree', 'trace.lever');
const events = JSON.parse(lever('export', 'trace.lever', '--to', 'json', '-o', '-')).traceEvents;
const slices = events
  .filter((event) => event.ph === 'X')
  .map(({ name, ts, dur }) => ({ name, start: Math.round(ts * 1000), length: Math.round(dur * 1000) }))
  .sort((a, b) => a.start - b.start);
const named = (name) => slices.filter((slice) => slice.name === name);
const zone = (name) => zones.find((row) => row.name === name);
const COLUMNS = {
  zone: 'name',
  share: 'share',
  count: 'count',
  total: 'total_ns',
  self: 'self_ns',
  p99: 'p99_ns',
};
const GUTTER = 176;

async function range(page) {
  await settle(page);
  const { from, to } = await page.locator('.stage').evaluate((stage) => ({ ...stage.dataset }));
  return { from: Number(from), to: Number(to), span: to - from };
}

async function xAt(page, time) {
  const { from, span } = await range(page);
  const box = await page.locator('canvas').boundingBox();
  return box.x + GUTTER + ((time - from) / span) * (box.width - GUTTER);
}

/** Moves down from the top until the tooltip says so. */
async function hoverFor(page, x, pattern) {
  const box = await page.locator('canvas').boundingBox();
  for (let y = box.y + 44; y < box.y + box.height; y += 20) {
    await page.mouse.move(x, y);
    const text = await page.evaluate(
      () => document.querySelector('.tooltip:not([hidden]) strong')?.textContent,
    );
    if (pattern.test(text)) return { y, text };
  }
  return assert.fail(`nothing under the mouse is ${pattern}`);
}

async function assertSelected(page, { name, start, length }) {
  await settle(page);
  const details = view(page).locator('.details');
  assert.equal(await details.locator('h3').textContent(), name);
  const shown = await factsIn(details);
  assertShows(shown.duration.replace(/.*\(|\)/g, ''), length);
  assertShows(shown.start, start);
}

const pixelAt = (page, x, y) =>
  page.locator('canvas').evaluate(
    (canvas, at) => {
      const box = canvas.getBoundingClientRect();
      const copy = document.createElement('canvas').getContext('2d');
      copy.drawImage(canvas, Math.round(box.x - at.x), Math.round(box.y - at.y));
      return `rgb(${copy.getImageData(0, 0, 1, 1).data.slice(0, 3).join(', ')})`;
    },
    { x, y },
  );

const colourOf = (element) => element.evaluate((each) => getComputedStyle(each).backgroundColor);

const browser = await launch();
await inReport(browser, 'trace.html', {
  async 'the first answer is the heaviest zone, with its line, and leads to its row'(page) {
    const answer = page.locator('.answer').first();
    const box = await answer.boundingBox();
    assert(box.y + box.height < 768);
    assertShows(await answer.locator('.figure strong').textContent(), zones[0].share);
    assert.equal(await answer.locator('.sentence code').textContent(), zones[0].name);
    assert.equal(await answer.locator('.place').textContent(), `mandelbrot.c:${zones[0].line}`);
    assert.match(await answer.locator('.source-line code').textContent(), /LEVER_/);
    await answer.getByRole('link').click();
    assert.equal(await page.locator('tr:focus').getAttribute('data-row'), '0');
    assert.equal(await page.locator('tr.opened mark .number').textContent(), `${zones[0].line}`);
  },

  async "a zone's histogram holds all its calls"(page) {
    await settle(page);
    const labels = await page.locator('.bin').evaluateAll((bins) => bins.map((bin) => bin.ariaLabel));
    const counts = labels.map((label) => parseInt(label.replaceAll(',', '')));
    assert.equal(
      counts.reduce((a, b) => a + b),
      zones[0].count,
    );
    assertShows(labels[0].split('; ')[1], zones[0].min_ns);
    assertShows(labels.at(-1).split(' to ')[1], zones[0].max_ns);
  },

  async 'the tables are those of lever summary, and download as its CSV'(page) {
    assert.equal((await assertTable(tableIn(page, 'zones'), zones, COLUMNS)).length, zones.length);
    await assertTable(tableIn(page, 'counters'), counters, { counter: 'name', samples: 'count', max: 'max' });
    assert.equal(await downloadCsv(page, 'zones'), lever('summary', 'trace.lever', '--format', 'csv'));
  },

  async 'a table sorts both ways, by mouse or keyboard'(page) {
    const table = tableIn(page, 'zones');
    const order = async (column) => (await shownRows(table)).map((row) => zones[row.$][column]);
    const counts = zones.map((row) => row.count).sort((a, b) => b - a);
    await table.getByRole('button', { name: 'count' }).click();
    assert.deepEqual(await order('count'), counts);
    await page.keyboard.press('Enter');
    assert.deepEqual(await order('count'), counts.reverse());
    await table.getByRole('button', { name: 'zone' }).click();
    assert.deepEqual(await order('name'), zones.map((row) => row.name).sort());
    await table.locator('tr[data-row]').first().focus();
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    assert.equal(await page.locator('tr:focus').getAttribute('aria-expanded'), 'true');
  },

  async 'a zone leads to its longest call in the timeline'(page) {
    await page.locator('tr:focus + tr').getByRole('link', { name: 'longest' }).click();
    await view(page).locator('.details h3').waitFor();
    const { name, max_ns: longest } = zone('pack');
    await assertSelected(
      page,
      named(name).find((slice) => slice.length === longest),
    );
    await page.getByRole('searchbox').fill('');
    await page.keyboard.press('Escape');
    await page.keyboard.press('Escape');
    await page.keyboard.press('0');
  },

  async 'the wheel zooms around the mouse, and W, A, S, D and a drag move the view'(page) {
    const whole = await range(page);
    assert.equal(whole.from, 0);
    const x = Math.round(await xAt(page, whole.to / 3));
    await page.mouse.move(x, 250);
    await page.mouse.wheel(0, -500);
    await page.locator('.stage:not([data-from="0"])').waitFor();
    const near = await range(page);
    assert(near.span < whole.span / 3);
    assertNear(await xAt(page, whole.to / 3), x, 4);

    const after = async (key) => page.keyboard.press(key).then(() => range(page));
    assert((await after('w')).span < near.span * 0.8);
    assertNear((await after('s')).span, near.span, 1);
    assert((await after('d')).from > near.from + near.span / 20);
    assertNear((await after('a')).from, near.from, 1);
    await page.mouse.down();
    await page.mouse.move(x - 100, 250);
    await page.mouse.up();
    assertNear(await xAt(page, whole.to / 3), x - 100, 4);
    assert.deepEqual(await after('0'), whole);
  },

  async 'a slice is drawn where it ran, in its colour, and a click gives its times'(page) {
    const slice = named('sharpen').reduce((a, b) => (b.length > a.length ? b : a));
    const x = await xAt(page, slice.start + slice.length / 2);
    const { y } = await hoverFor(page, x, /^sharpen$/);
    await page.mouse.dblclick(x, y);
    await assertSelected(page, slice);
    assert.equal(await view(page).locator('mark .number').textContent(), `${zone('sharpen').line}`);
    assertNear((await range(page)).span, slice.length * 1.5, 1);

    const swatch = tableIn(page, 'zones').locator('td.name', { hasText: 'sharpen' }).locator('.swatch');
    const end = await xAt(page, slice.start + slice.length);
    const light = await colourOf(swatch);
    assert.equal(await pixelAt(page, end - 5, y), light);
    assert.notEqual(await pixelAt(page, (await xAt(page, slice.start)) - 5, y), light);
    await page.getByRole('button', { name: 'light and dark' }).click();
    await settle(page);
    assert.notEqual(await colourOf(swatch), light);
    assert.equal(await pixelAt(page, end - 5, y), await colourOf(swatch));
  },

  async 'a search counts its matches, and steps through them in order, across threads'(page) {
    await page.locator('.stage').press('Escape');
    await page.keyboard.press('/');
    await page.keyboard.type('TAKE b');
    assertShows(await view(page).locator('.found').textContent(), zone('take bands').count);
    for (const slice of named('take bands').slice(0, 4)) {
      await page.keyboard.press('Enter');
      await assertSelected(page, slice);
    }
    for (let i = 0; i < 4; i++) await page.keyboard.press('Shift+Enter');
    await assertSelected(page, named('take bands').at(-1));
  },

  async 'a flow leads to its other end, and the arrow keys go on from there'(page) {
    await page.getByRole('button', { name: /^From frame/ }).click();
    await assertSelected(page, named('frame').at(-1));
    assert.equal(await page.getByRole('button', { name: /^To take bands/ }).count(), 3);
    await page.keyboard.press('ArrowLeft');
    await assertSelected(page, named('frame').at(-2));
  },

  async "a counter's value is under the mouse"(page) {
    const [first, second] = events.filter((event) => event.ph === 'C');
    await page.keyboard.press('0');
    const { text } = await hoverFor(page, await xAt(page, (first.ts + second.ts) * 500), /^packed bytes: /);
    assertShows(text.split(': ')[1], first.args.value);
  },

  async "the flame graph's widths are the tree's totals, and it zooms and searches"(page) {
    await visit(page, 'Flame graph');
    await assertTable(tableIn(page, 'tree'), tree, COLUMNS);
    const widths = () =>
      page
        .locator('.frame[data-row]')
        .evaluateAll((frames) =>
          frames.map((frame) => [frame.dataset.row, frame.getBoundingClientRect().width]),
        );
    const { width } = await page.locator('.flame').boundingBox();
    assert((await widths()).length >= 5);
    for (const [row, shown] of await widths()) assertNear(shown, tree[row].share * width, 1);

    const top = tree.findIndex((row) => row.name === 'frame');
    await page.locator(`.frame[data-row="${top}"]`).click();
    for (const [row, shown] of await widths())
      assertNear(shown, (tree[row].total_ns / tree[top].total_ns) * width, 1);
    assertShows((await factsIn(view(page).locator('.card').first())).self, tree[top].self_ns);
    await view(page).getByRole('searchbox').fill('sharp');
    assert.deepEqual(await page.locator('.frame:not(.faded)').allTextContents(), ['sharpen']);
  },
});

await inReport(
  browser,
  'merged.html',
  {
    async 'a reduced timeline says so, and its tables stay exact'(page) {
      await visit(page, 'Timeline');
      const note = await page.locator('.reduction').textContent();
      assert.match(note, /are merged into .* lever export -o full\.pftrace trace\.lever$/);
      await visit(page, 'Zones');
      await assertTable(tableIn(page, 'zones'), zones, COLUMNS);
    },
    async 'on a phone, in the dark, every view fits, and a tap selects'(page) {
      if (IN_FIREFOX) await page.getByRole('button', { name: 'light and dark' }).click();
      assert.equal(await page.locator('html').getAttribute('data-theme'), 'dark');
      await assertAllViewsSound(page);
      await visit(page, 'Timeline');
      await tap(page.locator('canvas'), { position: { x: 150, y: 78 } });
      assert.match(await view(page).locator('.details h3').textContent(), /frame/);
    },
  },
  { ...PHONE, colorScheme: 'dark' },
);

await inReport(browser, 'markup.html', {
  async 'names, args, source and the title stay text'(page) {
    const [{ name }] = tables('summary', 'markup.json').zones;
    assert.equal(await page.title(), `${name} - lever`);
    assert.equal(await page.locator('.sentence code').first().textContent(), name);
    assert.equal(await page.locator('.source-line code').textContent(), `// ${name}`);
    await assertAllViewsSound(page);
    await visit(page, 'Timeline');
    await page.getByRole('searchbox').fill('</script>');
    await page.keyboard.press('Enter');
    await view(page).locator('.details dl').waitFor();
    const shown = await factsIn(view(page));
    assert.deepEqual([shown[name], shown.address], [name, '9007199254740993']);
    assert.equal(await page.locator('img, b').count(), 0);
  },
});

await inReport(browser, 'async.html', {
  async 'asynchronous spans are not ranked as work, and have a flame graph of their own'(page) {
    assert.equal(await page.locator('.answer code').first().textContent(), zones[0].name);
    await visit(page, 'Flame graph');
    assert.equal(await page.locator('.frame:text-is("download")').count(), 0);
    await page.getByRole('button', { name: 'Async' }).click();
    assert.deepEqual(await page.locator('.frame').allTextContents(), ['all asynchronous spans', 'download']);
  },
});

await inReport(browser, 'empty.html', {
  async 'an empty trace gives a page that says why'(page) {
    assert.match(await view(page).textContent(), /Nothing to rank.*no zones: use 'lever profile'/);
  },
});

await inReport(browser, 'damaged.html', {
  async 'so does a page that was damaged'(page) {
    assert.match(await page.getByRole('alert').textContent(), /its part 'report' is damaged/);
  },
});
await browser.close();
