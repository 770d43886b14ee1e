// Puts the page together, and shows the view that its address names.
import { AddressWriter, readAddress } from './lib/address.js';
import { loadText } from './lib/data.js';
import { button, fill, h, svg } from './lib/dom.js';
import { followSystemTheme, toggleTheme } from './lib/theme.js';
import { unwrapped, warningList } from './parts/card.js';
import { followTouches, hideTip } from './parts/tooltip.js';
import { viewsOf } from './views/all.js';
import { overview } from './views/overview.js';

/** @param {unknown} error */
function failure(error) {
  const why = error instanceof Error ? error.message : String(error);
  return h('p', { class: 'failure', role: 'alert' }, `This report cannot be shown: ${why}. Make it again.`);
}

/**
 * @param {LeverReport} report
 * @param {HTMLElement} tabs
 */
function banner(report, tabs) {
  const icon = (/** @type {Child[]} */ ...shapes) =>
    svg('svg', { viewBox: '0 0 24 24', width: 22, height: 22, 'aria-hidden': 'true' }, shapes);
  const logo = icon(svg('path', { d: 'M9,13l5,8h-10z' }), svg('path', { class: 'beam', d: 'M2,14.5L22,5' }));
  const contrast = icon(
    svg('circle', { class: 'ring', cx: 12, cy: 12, r: 7.5 }),
    svg('path', { d: 'M12,4.5a7.5,7.5 0 0 1 0,15z' }),
  );
  const theme = { class: 'theme', 'aria-label': 'Switch between light and dark', title: 'Light or dark' };
  const title = h('h1', { title: report.title }, report.title);
  return h(
    'header',
    'banner',
    h('div', 'inner', h('span', 'logo', logo, 'lever'), title, tabs, button(contrast, toggleTheme, theme)),
  );
}

/** A view that is drawn when it is first asked for, and then keeps its state. */
class Panel {
  /**
   * @param {string} id
   * @param {string} title
   * @param {(hooks: Pick<Page, 'on' | 'keep'>) => Promise<Child>} render
   */
  constructor(id, title, render) {
    this.id = id;
    this.render = render;
    this.tab = h('a', { href: `#${id}` }, title);
    this.element = h('div', { class: 'view stack', 'data-view': id, hidden: true });
    /** @type {[string, (argument: string) => void][]} */
    this.actions = [];
    /** @type {Map<string, Kept>} */
    this.kept = new Map();
    /** @type {Promise<unknown> | undefined} */
    this.drawn = undefined;
  }

  draw() {
    this.drawn ??= this.render({
      on: (verb, action) => this.actions.push([verb, action]),
      keep: (name, kept) => this.kept.set(name, kept),
    })
      .catch(failure)
      .then((content) => fill(this.element, content));
    return this.drawn;
  }

  /** @param {ReturnType<readAddress>} address */
  restore({ verb, argument, values }) {
    for (const [name, kept] of this.kept) {
      const value = values.get(name) ?? '';
      if (kept.get() !== value) kept.set(value);
    }
    for (const [name, action] of this.actions) if (name === verb) action(argument);
  }
}

/**
 * @param {LeverReport} report
 * @param {View} view
 */
function panelFor(report, { id, title, section, render }) {
  return new Panel(id, title, async (hooks) => [
    h('p', 'context', h('code', '', section.subject), ' ', unwrapped(section.headline)),
    warningList(section.warnings),
    await render({ report, section, ...hooks }),
  ]);
}

/**
 * @param {Panel[]} panels
 * @param {AddressWriter} writer
 */
async function follow(panels, writer) {
  const { hash } = location;
  const address = readAddress();
  const current = panels.find((panel) => panel.id === address.id) ?? panels[0];
  writer.watch(null);
  hideTip();
  if (current.element.hidden) scrollTo(0, 0);
  for (const panel of panels) {
    panel.element.hidden = panel !== current;
    panel.tab.setAttribute('aria-current', panel === current ? 'page' : 'false');
  }
  const tabs = /** @type {HTMLElement} */ (current.tab.parentElement);
  tabs.scrollLeft = current.tab.offsetLeft - (tabs.clientWidth - current.tab.offsetWidth) / 2;
  await current.draw();
  // The address may have changed again meanwhile.
  if (location.hash !== hash) return;
  current.restore(address);
  writer.watch(current);
}

async function start() {
  /** @type {LeverReport} */
  const report = JSON.parse(await loadText('report'));
  const views = viewsOf(report);
  const panels = [
    new Panel('overview', 'Overview', async () => overview(report, views)),
    ...views.map((view) => panelFor(report, view)),
  ];
  const tabs = h(
    'nav',
    { 'aria-label': 'Views' },
    panels.map((panel) => panel.tab),
  );
  document.getElementById('plain')?.replaceWith(
    banner(report, tabs),
    h(
      'main',
      '',
      panels.map((panel) => panel.element),
    ),
  );
  const writer = new AddressWriter();
  addEventListener('hashchange', () => follow(panels, writer));
  followTouches();
  await follow(panels, writer);
}

followSystemTheme();
start().catch((error) => document.getElementById('plain')?.prepend(failure(error)));
