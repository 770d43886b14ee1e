// usage: node run.js FILE...
// Runs the tests in these files of this folder, all in one browser.
import { share } from './browser.js';

const browser = await share();
try {
  for (const file of process.argv.slice(2)) await import(`./${file}`);
} finally {
  await browser.close();
}
