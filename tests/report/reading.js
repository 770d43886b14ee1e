// Finding one's way in a large report, and passing it on. reading-page.t has made the files.
import assert from 'node:assert/strict';
import {
  IN_FIREFOX,
  PHONE,
  assertShows,
  downloadCsv,
  factsIn,
  inReport,
  launch,
  lever,
  settle,
  shell,
  shownRows,
  tableIn,
  tables,
  tap,
  view,
  visit,
} from './browser.js';

const { zones } = tables('summary', 'sprawl.lever');
const { tree } = tables('summary', '--tree', '--top', '20000', 'sprawl.lever');
const zone = (name) => zones.find((row) => row.name === name);
const found = (page) => view(page).locator('.found').textContent();
const searchBox = (page) => view(page).getByRole('searchbox').first();
const addressHas = (page, text) => page.waitForFunction((part) => location.hash.includes(part), text);

async function go(page, hash) {
  await page.evaluate((to) => (location.hash = to), hash);
  await page
    .locator(`.view[data-view=${/\w+/.exec(hash)}]:not([hidden]) > *`)
    .first()
    .waitFor();
  await settle(page);
}

async function reload(page) {
  await page.reload();
  await view(page).locator('> *').first().waitFor();
  await settle(page);
}

async function back(page) {
  await page.evaluate(() => {
    history.back();
    return new Promise((resolve) => addEventListener('hashchange', resolve, { once: true })).then(() => {});
  });
  await settle(page);
}

/** All that a reader would notice of the timeline. */
async function timelineState(page) {
  await settle(page);
  const { from, to } = await page.locator('.stage').evaluate((stage) => ({ ...stage.dataset }));
  const details = await view(page).locator('.details').textContent();
  return [Math.round(from), Math.round(to), await searchBox(page).inputValue(), await found(page), details];
}

/** The outline of the selected slice is drawn on the screen, with nothing over it; and so is its name. */
async function assertSelectionInSight(page) {
  await view(page).locator('.details h3').waitFor();
  await settle(page);
  const seen = await page.locator('canvas').evaluate((canvas) => {
    const ink = getComputedStyle(document.body).color.match(/\d+/g).map(Number);
    const { width, height } = canvas;
    const copy = Object.assign(document.createElement('canvas'), { width, height }).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, width, height);
    const isInk = (at) => ink.every((value, i) => data[4 * at + i] === value);
    const box = canvas.getBoundingClientRect();
    const scale = box.width / width;
    // No letter has an upright stroke of 18 pixels.
    const isEdge = (at) => Array.from({ length: 18 / scale }).every((_, i) => isInk(at + i * width));
    let at = 0;
    while (at < width * height && !(isInk(at) && isEdge(at))) at++;
    const name = document.querySelector('.view:not([hidden]) .details h3');
    const { x, y } = name.getBoundingClientRect();
    return [
      document.elementFromPoint(box.x + (at % width) * scale, box.y + (at / width) * scale + 10) === canvas,
      document.elementFromPoint(x + 4, y + 8) === name,
    ];
  });
  assert.deepEqual(seen, [true, true]);
}

const browser = await launch();
await inReport(browser, 'sprawl.html', {
  async 'a zone that never ended is not ranked as work'(page) {
    assert(zone('left open').share > 0.05);
    assert.doesNotMatch((await page.locator('.answer.cost').allTextContents()).join(), /left open/);
    assert.match(await page.locator('.answer.neutral').textContent(), /left open was still open/);
  },

  async 'a search gives n of m, goes to the longest match, and ends with Escape'(page) {
    await visit(page, 'Timeline');
    await searchBox(page).fill('chore');
    assert.equal(await found(page), '600 matches');
    for (const key of ['Enter', 'Enter', 'Enter']) await page.keyboard.press(key);
    assert.equal(await found(page), '3 of 600');
    await page.getByRole('button', { name: 'Longest' }).click();
    assertShows((await factsIn(view(page))).duration.replace(/.*\(|\)/g, ''), zone('chore').max_ns);
    await searchBox(page).press('Escape');
    assert.deepEqual([await searchBox(page).inputValue(), await found(page)], ['', '']);
    await searchBox(page).fill('chore');
    await page.locator('.stage').press('Escape');
    assert.equal(await searchBox(page).inputValue(), '');
  },

  async "it finds threads by their names, and the selected slice's track stays in view"(page) {
    await searchBox(page).fill('janitor');
    assert.equal(await found(page), '50 matches on 1 thread');
    await page.keyboard.press('Enter');
    await assertSelectionInSight(page);
    assert.match((await factsIn(view(page))).on, /^janitor/);
    // "wor" is no part of a zone's name, and "or" is of "chore".
    await searchBox(page).fill('or');
    await view(page).getByRole('button', { name: '12 threads' }).click();
    assert.match(await found(page), / on 12 threads$/);
  },

  async 'the address holds zoom, selection and search, for a reload and for Back'(page) {
    await go(page, '#timeline/longest/many');
    const longest = await timelineState(page);
    await searchBox(page).fill('some');
    await addressHas(page, 'find=some');
    const searched = await timelineState(page);
    const address = await page.evaluate(() => location.hash);
    await page.keyboard.press('Enter');
    await page.waitForFunction((before) => location.hash !== before, address);
    const stepped = await timelineState(page);
    assert.notDeepEqual(stepped.slice(0, 2), searched.slice(0, 2));
    await reload(page);
    assert.deepEqual(await timelineState(page), stepped);
    await back(page);
    assert.deepEqual(await timelineState(page), searched);
    await back(page);
    assert.deepEqual(await timelineState(page), longest);
  },

  async "and a table's sort, filter and open rows, and the flame graph's zoom"(page) {
    await visit(page, 'Zones');
    const table = tableIn(page, 'zones');
    const first = await shownRows(table);
    await table.getByRole('button', { name: 'count' }).click();
    await addressHas(page, 'zones.sort=-count');
    const sorted = await shownRows(table);
    await searchBox(page).fill('branch 8');
    await table.locator('tr[data-row]').first().click();
    const filtered = await shownRows(table);
    // At once, before the address has had time to follow.
    await visit(page, 'Flame graph');
    await page.locator('.frame', { hasText: 'descend' }).first().click();
    await addressHas(page, 'frame=');
    await reload(page);
    assert.equal(await view(page).locator('.details h3').textContent(), 'descend');
    await back(page);
    await back(page);
    assert.deepEqual(await shownRows(table), filtered);
    assert.equal(await table.locator('tr.opened').count(), 1);
    while (await searchBox(page).inputValue()) await back(page);
    assert.deepEqual(await shownRows(table), sorted);
    await back(page);
    assert.deepEqual(await shownRows(table), first);
  },

  async 'an address that was edited by hand does no harm'(page) {
    await go(page, '#timeline?ns=9-1&slice=99.99.99&row=x&folded=%&arrows=?');
    await go(page, '#flame?show=x&frame=-3&tree.sort=count&tree.open=1e9');
    await page.locator('.frame').first().waitFor();
  },

  async "the call tree's filter keeps callers, and draws few rows however far one has gone"(page) {
    await go(page, `#flame?tree.open=${tree.length - 1}`);
    const lines = tableIn(page, 'tree').locator('tr[data-row]');
    assert.equal(await lines.last().getAttribute('data-row'), '19999');
    assert((await lines.count()) <= 1000);
    const filter = view(page).getByRole('searchbox', { name: 'Filter tree' });
    await filter.fill('b');
    assert((await lines.count()) <= 200);
    await filter.fill('bottom');
    const names = (await shownRows(tableIn(page, 'tree'))).map((row) => row.zone);
    assert.deepEqual(names, [...Array(40).fill('descend'), 'the_bottom_of_it']);
  },

  async 'the flame graph says how many calls of a zone were left out'(page) {
    await searchBox(page).fill('speck');
    const kept = tree.filter((row) => row.name === 'speck').reduce((sum, row) => sum + row.count, 0);
    const missing = kept ? (zone('speck').count - kept).toLocaleString('en-US') : 'All';
    assert.match(
      await view(page).locator('.reduction').textContent(),
      RegExp(`^${missing} of its 19,683 calls`),
    );
    assert.doesNotMatch(await found(page), /^0/);
    await view(page).getByRole('link', { name: 'See in Zones' }).click();
    await tableIn(view(page), 'zones').waitFor();
    await settle(page);
    assert.equal((await shownRows(tableIn(page, 'zones'))).length, 1);
  },

  async "a card's CSV has the card's rows, in its order"(page) {
    await go(page, '#zones?zones.filter=branch+8&zones.sort=-name');
    const [head, ...lines] = lever('summary', 'sprawl.lever', '--format', 'csv').split(/^/m);
    const wanted = lines
      .filter((line) => line.startsWith('branch 8'))
      .sort()
      .reverse();
    assert.equal(wanted.length, 3);
    assert.equal(await downloadCsv(page, 'zones'), head + wanted.join(''));
    const bins = (await downloadCsv(page, 'histograms')).trim().split('\n').slice(1);
    assert.equal(new Set(bins.map((line) => line.split(',')[0])).size, 3);
  },
});

await inReport(
  browser,
  'sprawl-merged.html',
  {
    async 'where slices are merged, "the longest" is still the longest'(page) {
      for (const name of ['few', 'speck', 'chore']) {
        await go(page, `#timeline/longest/${name}`);
        await view(page).locator(`.details h3:text-is("${name}")`).waitFor();
        assertShows((await factsIn(view(page))).duration.replace(/.*\(|\)/g, ''), zone(name).max_ns);
      }
      assert.match(await view(page).locator('.reduction').textContent(), /are merged/);
    },

    async 'on a phone, a selected slice and its details are both on the screen'(page) {
      for (const name of ['chore', 'the_bottom_of_it']) {
        await go(page, `#timeline/longest/${name}`);
        await assertSelectionInSight(page);
      }
    },

    async 'and a deep name has room'(page) {
      await go(page, '#flame?tree.filter=bottom');
      await view(page).getByRole('button', { name: 'Show more' }).click();
      const room = await tableIn(page, 'tree')
        .locator('td.name > div')
        .last()
        .evaluate((name) => name.clientWidth - parseFloat(getComputedStyle(name).paddingLeft));
      assert(room > 100, `${room} pixels`);
    },

    async 'and a chart gives its values to a tap, even one beside the mark'(page) {
      await go(page, `#zones/zones/${zones.indexOf(zone('many'))}`);
      await settle(page);
      const bin = page.locator('.bin').first();
      await tap(bin, IN_FIREFOX ? {} : { position: { x: -6, y: 60 }, force: true });
      await page.locator('.tooltip:not([hidden])').waitFor();
      await settle(page);
      const lines = await page.locator('.tooltip:not([hidden]) > *').allTextContents();
      assert.equal(lines.join('; '), await bin.getAttribute('aria-label'));
    },
  },
  PHONE,
);

await inReport(browser, 'runs.html', {
  async 'a total over several runs says so'(page) {
    const costs = await page.locator('.answer.cost').allTextContents();
    assert(costs.length > 0 && costs.every((text) => text.includes('for all 2 traces together')));
    await visit(page, 'Zones');
    assert.match(await view(page).locator('.context').textContent(), /the sums of 2 traces/);
  },

  async 'counts with commas and signed figures sort as numbers'(page) {
    await visit(page, 'Changes');
    await page.evaluate(() => document.querySelectorAll('details').forEach((each) => (each.open = true)));
    let compared = 0;
    for (const table of await tableIn(view(page), 'changes').all()) {
      for (const heading of ['calls', 'interval']) {
        const sorter = table.getByRole('button', { name: heading, exact: true });
        if (!(await sorter.count())) continue;
        await sorter.click();
        const cells = (await shownRows(table)).map((row) => row[heading]).filter(Boolean);
        const figures = cells.map((text) => parseFloat(text.replaceAll(',', '')));
        assert.deepEqual(
          figures,
          [...figures].sort((a, b) => b - a),
        );
        compared += figures.length;
      }
    }
    assert(compared > 30);
  },
});

await inReport(browser, 'cache.html', {
  async "a profile's first screen has the replay's fixes, each once, and leads to their curves"(page) {
    const { targets, curves } = tables('whatif', 'cache.lever');
    const first = page.locator('.answer.gain').first();
    const subjects = await page.locator('.answer.gain .sentence code').allTextContents();
    assert.equal(new Set(subjects).size, subjects.length);
    const target = targets.find((row) => row.rank && row.target.endsWith(subjects[0]));
    assertShows(await first.locator('.figure strong').textContent(), target.gain);
    await first.getByRole('link', { name: 'See in Gains' }).click();
    await page.locator('.target:focus .dot').first().waitFor();
    const points = curves.filter((row) => row.curve === target.curve);
    const labels = await page
      .locator('.target:focus .dot')
      .evaluateAll((dots) => dots.map((dot) => dot.ariaLabel));
    assert.equal(labels.length, points.length);
    labels.forEach((label, i) => assertShows(label, points[i].gain));
  },

  async 'its caption calls hot code idle only if some is'(page) {
    const { targets } = tables('whatif', 'cache.lever');
    const idle = targets.some((row) => row.rank && row.share >= 0.1 && /flat|negative/.test(row.shape));
    const caption = await page.locator('.card:has(.scatter) .about').textContent();
    assert.equal(/gains nothing|does not matter/.test(caption), idle, caption);
  },

  async 'the critical path is in a table, and on the timeline by function'(page) {
    const { path, path_spans: spans } = tables('whatif', 'cache.lever');
    const [shown] = await shownRows(tableIn(page, 'path'));
    assert.equal(shown['Critical path'], path[0].function);
    assertShows(shown.Time, path[0].path_ns);
    await page.getByRole('link', { name: 'See it in the timeline' }).click();
    await page.locator('.stage').waitFor();
    await searchBox(page).fill('fetch_from_store (waiting)');
    await page.keyboard.press('Enter');
    await view(page).locator('.details h3').waitFor();
    assert.equal((await factsIn(view(page))).on, 'critical path');
    // Below it is the thread that the path is then on.
    await page.locator('.stage').press('ArrowDown');
    await settle(page);
    const { start } = await factsIn(view(page));
    const scale = { ns: 1, µs: 1e3, ms: 1e6, s: 1e9 }[start.split(' ')[1]];
    const time = Math.round(parseFloat(start.replaceAll('\u202f', '')) * scale);
    const tid = Number(/\((\d+)\)$/.exec(await view(page).locator('.details h3').textContent())[1]);
    // A span may begin before the trace's first event.
    assert(
      spans.some((span) => span.tid === tid && Math.max(span.start_ns, 0) === time),
      `${tid} at ${time}`,
    );
  },

  async 'the command under each table prints it, when pasted in a shell'(page) {
    let checked = 0;
    for (const hash of ['#gains', '#functions', '#waits', '#flame?show=Waiting', '#flame?invert=on']) {
      await go(page, hash);
      for (const card of await view(page).locator('.card:has(.command)').all()) {
        const [row] = await shownRows(card.locator('table'));
        const printed = shell(await card.locator('.command').textContent()).replaceAll(' us', ' µs');
        const figures = Object.values(row).filter((text) => /^[\d.]+ [µm]?s$/.test(text));
        for (const figure of figures) assert(printed.includes(figure), `${figure} is not in ${printed}`);
        checked += figures.length > 0;
      }
    }
    assert(checked >= 8);
  },

  async 'the page names no home folder, and lists the source that it quotes'(page) {
    await visit(page, 'Overview');
    assert.deepEqual(await page.locator('.quoted li').allTextContents(), ['~/cache.c']);
    assert.match(await page.locator('.inputs code').first().textContent(), /^~\/cache\.lever/);
    assert(!(await page.locator('main').textContent()).includes(process.cwd()));
  },
});
await browser.close();
