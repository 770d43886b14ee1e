// The page's address. #VIEW?NAME=VALUE&... is a view as it stands, and #VIEW/VERB/ARGUMENT is a link that
// starts from the view's first state and acts on it.

const WRITE_AFTER_MS = 200; // Browsers refuse many more entries a second.
const SAME_STEP_MS = 1000; // Changes to the same thing that come this close are one step for Back.
const INPUTS = ['click', 'input', 'change', 'keydown', 'pointerup', 'wheel', 'scroll'];

/** @typedef {{id: string, tab: HTMLAnchorElement, kept: Map<string, Kept>}} Addressed */

/** @param {string} part */
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export function readAddress() {
  const [path, ...query] = location.hash.slice(1).split('?');
  const [id, verb = '', argument = ''] = path.split('/').map(decoded);
  return { id, verb, argument, values: new URLSearchParams(query.join('?')) };
}

/**
 * Those that are not as the view starts.
 * @param {Addressed} view
 */
const valuesOf = (view) =>
  new URLSearchParams([...view.kept].map(([name, each]) => [name, each.get()]).filter(([, value]) => value));

/** After any input, it reads the view's state and writes what changed. So no control can forget to. */
export class AddressWriter {
  constructor() {
    /** @type {Addressed | null} */
    this.view = null;
    this.values = new URLSearchParams();
    this.step = { names: '', time: 0 };
    this.timer = 0;
    this.hash = ''; // The address that the view was last made to agree with.
    const soon = (/** @type {Event} */ event) => {
      // A click may follow a link, and then it is too late to write to this entry.
      if (event.type === 'click') this.write();
      this.timer ||= setTimeout(() => this.write(), WRITE_AFTER_MS);
    };
    for (const type of INPUTS) addEventListener(type, soon, { capture: true, passive: true });
  }

  /** @param {Addressed | null} view It now agrees with the address. Null while one is being made to. */
  watch(view) {
    this.view = view;
    this.hash = location.hash;
    this.step = { names: '', time: 0 };
    if (view) this.remember(view, valuesOf(view));
  }

  /**
   * @param {Addressed} view
   * @param {URLSearchParams} values
   */
  remember(view, values) {
    this.values = values;
    view.tab.setAttribute('href', `#${view.id}${String(values) && '?'}${values}`);
  }

  write() {
    const { view } = this;
    clearTimeout(this.timer);
    this.timer = 0;
    // A new address is told of a moment after it is set, and must not be written over meanwhile.
    if (!view || location.hash !== this.hash) return;
    const values = valuesOf(view);
    const changed = [...view.kept].filter(([name]) => values.get(name) !== this.values.get(name));
    if (!changed.length) return;
    this.remember(view, values);
    const names = changed.flatMap(([name, each]) => (each.minor ? [] : name)).join();
    const goesOn = names === this.step.names && performance.now() - this.step.time < SAME_STEP_MS;
    history[!names || goesOn ? 'replaceState' : 'pushState'](null, '', view.tab.href);
    this.hash = location.hash;
    if (names) this.step = { names, time: performance.now() };
  }
}

/**
 * A text field, for `Page.keep`.
 * @param {HTMLInputElement} input
 * @returns {Kept}
 */
export const keptText = (input) => ({
  get: () => input.value,
  set(value) {
    input.value = value;
    input.dispatchEvent(new Event('input'));
  },
});

/**
 * A checkbox, likewise.
 * @param {HTMLInputElement} input
 * @returns {Kept}
 */
export const keptCheck = (input) => ({
  get: () => (input.checked === input.defaultChecked ? '' : input.checked ? 'on' : 'off'),
  set(value) {
    input.checked = value ? value === 'on' : input.defaultChecked;
    input.dispatchEvent(new Event('change'));
  },
});
