// usage: node report.js PAGE NAME
// In a new Chromium, prints the seconds until the page's timeline has been drawn and has answered a
// key; then the median and the 95th percentile of the milliseconds from one frame to the next,
// half of them during a search for NAME.
import { pathToFileURL } from 'node:url';
import { launch } from '../../tests/report/browser.js';

// With no waiting for a display, the time between frames is all work: script, raster and compositing.
const browser = await launch('--disable-frame-rate-limit', '--disable-gpu-vsync');
const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });

const start = performance.now();
await page.goto(`${pathToFileURL(process.argv[2]).href}#timeline`, { waitUntil: 'commit' });
await page.waitForFunction(() => document.querySelector('.stage')?.dataset.to);
await page.keyboard.press('w');
await page.waitForFunction(() => document.querySelector('.stage').dataset.from > 0);
const usable = (performance.now() - start) / 1000;

// From all of the trace in to single slices, panning at each step, and out again.
const tour = () =>
  page.evaluate(async () => {
    const stage = document.querySelector('.stage');
    const times = [];
    let last = performance.now();
    for (const key of 'WDA'.repeat(30) + 'SDA'.repeat(30)) {
      stage.dispatchEvent(new KeyboardEvent('keydown', { code: `Key${key}` }));
      await new Promise(requestAnimationFrame);
      times.push(performance.now() - last);
      last = performance.now();
    }
    return times;
  });
const times = await tour();
await page.getByRole('searchbox').fill(process.argv[3]);
times.push(...(await tour()));
times.sort((a, b) => a - b);
console.log(usable, ...[0.5, 0.95].map((share) => times[Math.floor(times.length * share)]));
await browser.close();
