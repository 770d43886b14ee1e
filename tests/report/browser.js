// Opens reports in a browser, and holds what they show against what lever prints.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { chromium, firefox } from 'playwright-core';

/** Playwright drives the system's Firefox by WebDriver BiDi, through which it cannot tap or be dark. */
export const IN_FIREFOX = process.env.ENGINE === 'firefox';

export const LAPTOP = { viewport: { width: 1366, height: 768 } };
export const PHONE = {
  viewport: { width: 375, height: 740 },
  ...(!IN_FIREFOX && { isMobile: true, hasTouch: true }),
};

const located = (program) => execFileSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' }).trim();

async function launchFirefox() {
  const browser = await firefox.launch({ channel: 'moz-firefox', executablePath: located('firefox-esr') });
  // Playwright always sets the colour scheme, by a command that Firefox ESR does not have.
  const session = browser._connection.toImpl(browser)._browserSession;
  const send = session.send.bind(session);
  session.send = async (method, parameters) =>
    method === 'emulation.setMediaFeaturesOverride' ? {} : send(method, parameters);
  return browser;
}

let shared;

/** @param flags For Chromium. */
export function launch(...flags) {
  if (shared) return { newContext: (options) => shared.newContext(options), close() {} };
  if (IN_FIREFOX) return launchFirefox();
  return chromium.launch({
    executablePath: located('chromium'),
    args: ['--disable-gpu', '--disable-background-networking', ...flags],
  });
}

/** Start the browser that every later launch() is to use. */
export const share = async () => (shared = await launch());

export const tap = (target, options) => (IN_FIREFOX ? target.click(options) : target.tap(options));

export const lever = (...words) =>
  execFileSync('lever', words, { encoding: 'utf8', maxBuffer: 1 << 28, stdio: ['ignore', 'pipe', 'ignore'] });

export const shell = (line) =>
  execFileSync('sh', ['-c', line], { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] });

export const tables = (...words) => JSON.parse(lever(...words, '--format', 'json')).tables;

/** Until all that is pending has been drawn. */
export const settle = (page) =>
  page.evaluate(async () => {
    for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame);
  });

export const view = (page) => page.locator('.view:not([hidden])');

export async function visit(page, title) {
  await page.getByRole('navigation').getByRole('link', { name: title, exact: true }).click();
  await page.locator(`nav [aria-current=page]:text-is("${title}")`).waitFor();
  await view(page).locator('> *').first().waitFor();
  await settle(page);
}

/** Runs each test on one page, and prints its name. Any message on the console, or request, fails it. */
export async function inReport(browser, file, tests, device = LAPTOP) {
  const context = await browser.newContext({ ...device, offline: true });
  const page = await context.newPage();
  const address = pathToFileURL(file).href;
  const faults = [];
  page.setDefaultTimeout(30_000);
  // Firefox itself remarks on a part that was damaged, which the page reports too.
  const note = (text) => /^Failed to read data/.test(text) || faults.push(text);
  page.on('console', (message) => note(message.text()));
  page.on('pageerror', (error) => note(error.stack));
  context.on('request', (request) => request.url().split('#')[0] !== address && faults.push(request.url()));
  await page.goto(address);
  await page.locator('.view > *, .failure').first().waitFor();
  for (const [name, test] of Object.entries(tests)) {
    try {
      await test(page);
      assert.deepEqual(faults.splice(0), []);
      console.log(name);
    } catch (error) {
      console.log(`FAILED: ${name}\n${error.stack}`);
    }
  }
  await context.close();
}

const SCALES = { ns: 1, µs: 1e3, ms: 1e6, s: 1e9, '%': 0.01, B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

/** That `text`, such as "1.25 ms", is `value` to its last digit. */
export function assertShows(text, value) {
  if (value === null || typeof value === 'string') return assert.equal(text, value ?? '');
  const parts = /^([+-]?\d+(?:\.(\d+))?)\s?([^\s/;]*)/.exec(text.replace(/[,\u202f]/g, ''));
  assert(parts, `'${text}' is no number, and should be ${value}`);
  const scale = SCALES[parts[3]] ?? 1;
  const slack = 0.5001 * 10 ** -(parts[2]?.length ?? 0) * scale;
  return assert(Math.abs(Number(parts[1]) * scale - value) <= slack, `'${text}' is not ${value}`);
}

/** The rows that a table shows, by heading; `$` is a row's number in the whole table. */
export const shownRows = (table) =>
  table.evaluate((element) => {
    const headings = [...element.querySelectorAll('th')].map((cell) => cell.textContent);
    return [...element.querySelectorAll('tr[data-row]')].map((row) => ({
      $: Number(row.dataset.row),
      ...Object.fromEntries([...row.cells].map((cell, i) => [headings[i], cell.textContent])),
    }));
  });

export const tableIn = (scope, name) => scope.locator(`table[data-table=${name}]`);

/** `columns` has the JSON column for each heading. Returns the rows shown. */
export async function assertTable(table, rows, columns) {
  const shown = await shownRows(table);
  assert(shown.length > 0);
  for (const row of shown) {
    for (const [heading, name] of Object.entries(columns)) assertShows(row[heading], rows[row.$][name]);
  }
  return shown;
}

/** Playwright hears of no download from Firefox, so take the file on its way there. */
const catchDownload = (button) =>
  new Promise((resolve) => {
    URL.createObjectURL = (blob) => resolve(blob.text());
    HTMLAnchorElement.prototype.click = () => {};
    button.click();
  });

export async function downloadCsv(page, name) {
  const link = view(page).getByRole('button', { name: `Download ${name} as CSV` });
  if (IN_FIREFOX) return link.first().evaluate(catchDownload);
  const [download] = await Promise.all([page.waitForEvent('download'), link.first().click()]);
  assert.equal(download.suggestedFilename(), `${name}.csv`);
  return readFileSync(await download.path(), 'utf8');
}

/** A list of terms and their values, as an object. */
export const factsIn = (scope) =>
  scope
    .locator('dl > div')
    .evaluateAll((pairs) =>
      Object.fromEntries(pairs.map((pair) => [...pair.children].map((part) => part.textContent))),
    );

/** Reads a chart's axis from its ticks, and gives the value at a coordinate. */
export async function axisOf(chart, name, bend = Number) {
  const stops = await chart.locator(`.axis.${name}`).evaluate((axis, which) => {
    const texts = [...axis.querySelectorAll('text')];
    return [...axis.querySelectorAll('line')].map((line, i) => ({
      at: Number(line.getAttribute(`${which}1`)),
      text: texts[i].textContent,
    }));
  }, name);
  const valueOf = ({ text }) =>
    bend(parseFloat(text.replaceAll(',', '')) * (SCALES[/[^\d ]*$/.exec(text)[0]] ?? 1));
  const [first, last] = [stops[0], stops.at(-1)];
  return (at) => valueOf(first) + ((at - first.at) / (last.at - first.at)) * (valueOf(last) - valueOf(first));
}

export const assertNear = (a, b, slack) => assert(Math.abs(a - b) <= slack, `${a} is not ${b} ± ${slack}`);

/** Every view draws, fits the width, and names its controls and its axes. */
export async function assertAllViewsSound(page) {
  const titles = await page.locator('nav a').allTextContents();
  assert(titles.length > 1);
  for (const title of titles) {
    await visit(page, title);
    const faults = await view(page).evaluate((shown, width) => {
      const all = (selector) => [...shown.querySelectorAll(selector)];
      const named = (control) => control.textContent || control.ariaLabel || control.labels?.length;
      return [
        document.documentElement.scrollWidth > width && 'too wide',
        /\b(NaN|undefined|null|Infinity)\b/.exec(shown.textContent)?.[0],
        ...all('.failure').map((failure) => failure.textContent),
        ...all('button, input, select, a').map((control) => !named(control) && control.outerHTML),
        ...all('.plot').map((plot) => plot.querySelectorAll('text.title').length !== 2 && 'no axis title'),
      ].filter(Boolean);
    }, page.viewportSize().width);
    assert.deepEqual(faults, [], title);
  }
}
