// Draws one frame. Its cost follows the pixels, not the slices: each row of slices is worked out as
// one line of pixels, skipping all that fall within a pixel already done, and is then stretched.
import { FILLS, themeValue } from '../lib/theme.js';
import { baseName, clamp, shorten, showCount, showTime, ticks } from '../lib/units.js';
import { MERGED, PATH_THREADS, SITE_SHIFT, UNFINISHED } from './decode.js';
import { AXIS, COUNTER, ROW, firstFrom, flowEndsIn, pixelsPerNs, rowOf, xOf, yOf } from './scene.js';

const LABEL_LEAST = 34;
const ARROWS_MAX = 120;
const ARROWS_APART = 10; // Pixels, on average; closer, they hide the slices.
const PEEK = 6; // Of the slices in one pixel, the longest of the first few gives its colour.
const OPAQUE = 255;
const BLOCK = 190;
const FADED = 45;
const PATH_MARK = 3; // Pixels high.
const INKS = 'card sunken line grid text muted accent worse on-fill sans mono'.split(' ');

/** @param {string} colour As #rrggbb. Returns the bytes r, g, b, 0 as one number. */
function pixel(colour) {
  const [r, g, b] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return r | (g << 8) | (b << 16);
}

export class Painter {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', { alpha: false }));
    this.lines = document.createElement('canvas');
    this.image = new ImageData(1, 1);
    /** @type {Record<string, string>} */
    this.ink = {};
    /** @type {string[]} */
    this.fills = [];
    this.pixels = new Uint32Array();
    this.character = 7;
    this.readTheme();
  }

  readTheme() {
    this.ink = Object.fromEntries(INKS.map((name) => [name, themeValue(name)]));
    this.fills = Array.from({ length: FILLS + 1 }, (_, i) => themeValue(`fill-${i}`));
    this.pixels = Uint32Array.from(this.fills, pixel);
    this.pen.font = `11px ${this.ink.mono}`;
    this.character = this.pen.measureText('m').width;
  }

  /**
   * Returns how many arrows were too many to draw.
   * @param {Scene} scene
   */
  paint(scene) {
    const { pen, canvas, ink } = this;
    const [width, height] = [scene.width, scene.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.setTransform(width / scene.width, 0, 0, height / scene.height, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.textBaseline = 'middle';
    this.box(ink.card, 0, 0, scene.width, scene.height);

    const stops = ticks(scene.from, scene.to, (scene.width - scene.gutter) / 125, 1);
    for (const time of stops.values) this.box(ink.grid, Math.floor(xOf(scene, time)), 0, 1, scene.height);
    const bands = scene.bands.filter(
      ({ top, height: tall }) => top + tall > scene.scroll && top < scene.scroll + scene.height - AXIS,
    );
    const headings = bands.filter((band) => band.kind === 'process');
    for (const { top, height: tall } of headings)
      this.box(ink.sunken, 0, AXIS + top - scene.scroll, scene.width, tall);
    this.slices(scene, bands);
    this.path(scene);
    for (const band of bands) if (band.kind === 'counter') this.counter(scene, band);
    const crowded = this.flows(scene, bands);
    this.selection(scene);
    this.box(ink.card, 0, 0, scene.gutter, scene.height);
    for (const band of bands) this.heading(scene, band);
    this.axis(scene, stops);
    return crowded;
  }

  /**
   * @param {string} colour
   * @param {[number, number, number, number]} where
   */
  box(colour, ...where) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(...where);
  }

  /**
   * @param {Scene} scene
   * @param {{step: number, values: number[]}} stops
   */
  axis(scene, { step, values }) {
    const { pen, ink } = this;
    this.box(ink.card, 0, 0, scene.width, AXIS);
    this.box(ink.line, 0, AXIS - 1, scene.width, 1);
    for (const time of values) this.box(ink.line, Math.floor(xOf(scene, time)), 6, 1, AXIS - 6);
    pen.font = `11px ${ink.sans}`;
    pen.fillStyle = ink.muted;
    for (const time of values) {
      const text = showTime(time, step, scene.to);
      const x = xOf(scene, time) + 5;
      if (x + pen.measureText(text).width < scene.width) pen.fillText(text, x, AXIS / 2);
    }
    if (scene.gutter) pen.fillText('time from the start', 16, AXIS / 2);
  }

  /**
   * @param {Scene} scene
   * @param {Band} band
   */
  heading(scene, band) {
    const { pen, ink } = this;
    const top = AXIS + band.top - scene.scroll;
    const isProcess = band.kind === 'process';
    if (isProcess) this.box(ink.sunken, 0, top, scene.gutter, band.height);
    this.box(ink.grid, 0, top + band.height - 1, scene.width, 1);

    // The name of a tall track stays in view.
    const y = isProcess
      ? top + 12
      : !scene.gutter
        ? top + 10
        : clamp(AXIS + 14, top + 14, top + band.height - 14);
    const folds = isProcess || (band.kind === 'track' && scene.timeline.tracks[band.number].rows.length > 1);
    if (scene.gutter && !isProcess) this.box(ink.line, scene.gutter - 1, top, 1, band.height);
    pen.fillStyle = ink.muted;
    if (folds) pen.fill(new Path2D(band.folded ? `M13,${y - 4}l5,4l-5,4z` : `M11,${y - 2}h8l-4,5z`));
    const isFound = band.kind === 'track' && scene.found?.tracks[band.number];
    pen.font = `${isProcess || isFound ? '600 ' : ''}12px ${ink.sans}`;
    pen.fillStyle = isFound ? ink.accent : ink.text;
    const room = isProcess || !scene.gutter ? scene.width - 30 : scene.gutter - 32;
    pen.fillText(shorten(band.label, Math.floor(room / 6.6)), 25, y, room);
    if (band.kind !== 'counter') return;
    const { least, most } = scene.timeline.counters[band.number];
    const range = `${showCount(least)} to ${showCount(most)}`;
    pen.font = `11px ${ink.sans}`;
    pen.fillStyle = ink.muted;
    if (scene.gutter) pen.fillText(range, 25, top + 32, room);
    else pen.fillText(range, scene.width - pen.measureText(range).width - 6, y);
  }

  /**
   * @param {Scene} scene
   * @param {Band[]} bands
   */
  slices(scene, bands) {
    const rows = [];
    for (const band of bands) {
      for (let depth = 0; band.kind === 'track' && depth < band.rows; depth++) {
        const y = yOf(scene, band, depth);
        if (y + ROW > AXIS && y < scene.height) rows.push({ track: band.number, depth, y });
      }
    }
    const span = scene.width - scene.gutter;
    const width = Math.max(Math.round(span * devicePixelRatio), 1);
    if (this.image.width !== width || this.image.height < rows.length) {
      this.image = new ImageData(width, rows.length + 8);
      Object.assign(this.lines, { width, height: this.image.height });
    }
    const pixels = new Uint32Array(this.image.data.buffer).fill(0);
    const wide = rows.map(({ track, depth }, i) =>
      this.rasterise(scene, track, depth, pixels.subarray(i * width, (i + 1) * width)),
    );
    this.lines.getContext('2d')?.putImageData(this.image, 0, 0);

    this.pen.font = `11px ${this.ink.mono}`;
    rows.forEach(({ track, depth, y }, i) => {
      const { rows: all, hasMarks } = scene.timeline.tracks[track];
      if (hasMarks && depth === all.length - 1) {
        this.marks(scene, pixels.subarray(i * width, (i + 1) * width), y);
        return;
      }
      this.pen.drawImage(this.lines, 0, i, width, 1, scene.gutter, y, span, ROW - 1);
      for (const at of wide[i]) this.label(scene, { track, depth, at }, y);
    });
  }

  /**
   * A line over each thread, while the critical path is on it.
   * @param {Scene} scene
   */
  path(scene) {
    const { tracks, onPath } = scene.timeline;
    const row = tracks.find((track) => track.kind === 'path')?.rows[PATH_THREADS];
    if (!row) return;
    const { start, end, reach, tag } = row;
    const nsPerPixel = 1 / pixelsPerNs(scene);
    for (let i = firstFrom(reach, scene.from); i < start.length && start[i] <= scene.to;) {
      const band = scene.bandOf[onPath.get(tag[i] >>> SITE_SHIFT) ?? -1];
      const [left, right] = [start[i], end[i]].map((time) => clamp(xOf(scene, time), 0, scene.width));
      if (band)
        this.box(this.ink.worse, left, yOf(scene, band, 0) - PATH_MARK, Math.max(right - left, 1), PATH_MARK);
      i = firstFrom(reach, start[i] + nsPerPixel, i + 1);
    }
  }

  /**
   * Returns the places of the slices that have room for a name.
   * @param {Scene} scene
   * @param {number} track
   * @param {number} depth
   * @param {Uint32Array} line
   */
  rasterise(scene, track, depth, line) {
    const { start, end, reach, tag } = scene.timeline.tracks[track].rows[depth];
    const { from, to, colours } = scene;
    const matches = scene.found?.matches[track][depth];
    const scale = line.length / (to - from);
    const roomy = LABEL_LEAST * devicePixelRatio;
    const wide = [];
    let match = 0;
    for (let i = firstFrom(reach, from); i < start.length && start[i] <= to;) {
      if (end[i] < from) {
        i++;
        continue;
      }
      const left = Math.min(Math.max(Math.floor((start[i] - from) * scale), 0), line.length - 1);
      let right = Math.min(Math.floor((end[i] - from) * scale), line.length);
      let next = i + 1;
      let shown = i;
      if (right <= left) {
        right = left + 1;
        const edge = from + right / scale;
        next = Math.max(next, Math.min(firstFrom(reach, edge, next), start.length));
        // Under a long slice that it overlaps, `reach` skips nothing; `start` does.
        if (reach[i] >= edge) next = Math.max(next, firstFrom(start, edge, next) - 1);
        for (let other = i + 1; other < next && other < i + PEEK; other++) {
          if (end[other] - start[other] > end[shown] - start[shown]) shown = other;
        }
      } else if (right - left > 3 && end[i] < to) {
        right--;
      }
      let alpha = tag[shown] & MERGED ? BLOCK : OPAQUE;
      if (matches) {
        match = firstFrom(matches, i, match);
        if (matches[match] < next) shown = matches[match];
        else alpha = FADED;
      }
      const value = this.pixels[colours[tag[shown] >>> SITE_SHIFT]] | (alpha << 24);
      // A faded neighbour must not cover a match in the pixel that they share.
      if (alpha !== FADED || line[left] >>> 24 <= FADED) line[left] = value;
      if (right > left + 1) line.fill(value, left + 1, right);
      if (right - left >= roomy) wide.push(i);
      i = next;
    }
    return wide;
  }

  /**
   * @param {Scene} scene
   * @param {Spot} spot
   * @param {number} y
   */
  label(scene, spot, y) {
    const { start, end, tag, count } = rowOf(scene.timeline, spot);
    const { at } = spot;
    const left = Math.max(xOf(scene, start[at]), scene.gutter) + 4;
    const room = Math.floor((Math.min(xOf(scene, end[at]), scene.width) - left - 3) / this.character);
    const { name } = scene.timeline.sites[tag[at] >>> SITE_SHIFT];
    const isPath = name.length > room && /^[^\s(<]*\/[^\s(</]+$/.test(name);
    const whole = tag[at] & UNFINISHED ? `${name} (unfinished)` : isPath ? baseName(name) : name;
    const text = count && count[at] > 1 ? `${showCount(count[at])} merged` : whole;
    const matches = scene.found?.matches[spot.track][spot.depth];
    const faded = matches && matches[firstFrom(matches, at)] !== at;
    this.pen.fillStyle = this.ink[faded ? 'muted' : 'on-fill'];
    this.pen.fillText(shorten(text, room), left, y + ROW / 2);
  }

  /**
   * @param {Scene} scene
   * @param {Uint32Array} line
   * @param {number} y
   */
  marks(scene, line, y) {
    const { pen } = this;
    for (const faded of [true, false]) {
      pen.beginPath();
      for (let i = 0; i < line.length; i++) {
        if (!line[i] || (line[i] >>> 24 === FADED) !== faded) continue;
        const x = scene.gutter + i / devicePixelRatio;
        pen.moveTo(x, y + 3);
        pen.lineTo(x + 4, y + 12);
        pen.lineTo(x - 4, y + 12);
        i += Math.ceil(2 * devicePixelRatio);
      }
      pen.fillStyle = this.ink[faded ? 'line' : 'muted'];
      pen.fill();
    }
  }

  /**
   * As steps; where a pixel has many samples, from their least to their most.
   * @param {Scene} scene
   * @param {Band} band
   */
  counter(scene, band) {
    const { pen } = this;
    const { time, value, min, max, least, most } = scene.timeline.counters[band.number];
    const bottom = yOf(scene, band, 0) + COUNTER;
    const level = (/** @type {number} */ of) =>
      Math.round(bottom - 2 - ((of / 2 - least / 2) / (most / 2 - least / 2 || 1)) * (COUNTER - 2));
    const scale = pixelsPerNs(scene);
    /** @type {[number, number, number, number][]} */
    const steps = [];
    let i = Math.max(firstFrom(time, scene.from) - 1, 0);
    const column = () => clamp(Math.floor(scene.gutter + (time[i] - scene.from) * scale), -2, scene.width);
    while (i < time.length && time[i] <= scene.to) {
      const x = column();
      let low = i ? value[i - 1] : min[i];
      let high = low;
      for (; i < time.length && column() === x; i++) {
        low = Math.min(low, min[i]);
        high = Math.max(high, max[i]);
      }
      steps.push([x, level(high), level(low), level(value[i - 1])]);
    }
    pen.fillStyle = this.ink.accent;
    steps.forEach(([x, high, low, y], at) => {
      const width = (steps[at + 1]?.[0] ?? scene.width) - x;
      pen.globalAlpha = 0.16;
      pen.fillRect(x, y, width, level(0) + 1 - y);
      pen.globalAlpha = 1;
      pen.fillRect(x, high, 1, low - high + 1);
      if (width > 1) pen.fillRect(x, y, width, 1);
    });
  }

  /**
   * All in view, unless they would hide the slices; and always the selected slice's.
   * @param {Scene} scene
   * @param {Band[]} bands
   */
  flows(scene, bands) {
    const inSight = new Uint8Array(scene.timeline.tracks.length);
    for (const band of bands) if (band.kind === 'track') inSight[band.number] = 1;
    const { track, time } = scene.timeline.flows;
    const inView = [];
    let count = 0;
    for (let i = 0; scene.arrows && i < time.length; i += 2) {
      const outside =
        Math.max(time[i], time[i + 1]) < scene.from || Math.min(time[i], time[i + 1]) > scene.to;
      if (!outside && (inSight[track[i]] || inSight[track[i + 1]]) && count++ < ARROWS_MAX) inView.push(i);
    }
    this.pen.globalAlpha = 0.55;
    const crowded = count > Math.min(ARROWS_MAX, scene.width / ARROWS_APART);
    if (!crowded) this.arrows(scene, inView, 1);
    this.pen.globalAlpha = 1;
    const own = scene.selected ? flowEndsIn(scene.timeline, scene.selected) : [];
    this.arrows(
      scene,
      own.slice(0, ARROWS_MAX).map((end) => end & ~1),
      1.75,
    );
    return crowded ? count : 0;
  }

  /**
   * @param {Scene} scene
   * @param {number[]} starts
   * @param {number} weight
   */
  arrows(scene, starts, weight) {
    const { pen } = this;
    const { track, depth, time } = scene.timeline.flows;
    pen.strokeStyle = pen.fillStyle = this.ink.text;
    pen.lineWidth = weight;
    for (const first of starts) {
      const [from, to] = [first, first + 1].map((i) => {
        const band = scene.bandOf[track[i]];
        const x = clamp(xOf(scene, time[i]), -2000, scene.width + 2000);
        return band && { x, y: yOf(scene, band, depth[i]) + ROW / 2 };
      });
      if (!from || !to) continue;
      const angle = Math.atan2(to.y - from.y, to.x - from.x);
      pen.beginPath();
      pen.moveTo(from.x, from.y);
      pen.lineTo(to.x, to.y);
      pen.stroke();
      pen.beginPath();
      pen.moveTo(to.x, to.y);
      for (const side of [-0.4, 0.4])
        pen.lineTo(to.x - 8 * Math.cos(angle + side), to.y - 8 * Math.sin(angle + side));
      pen.fill();
    }
  }

  /** @param {Scene} scene */
  selection(scene) {
    const spot = scene.selected;
    const band = spot && scene.bandOf[spot.track];
    if (!spot || !band || spot.depth >= band.rows) return;
    const { start, end } = rowOf(scene.timeline, spot);
    const [left, right] = [start, end].map((times) => clamp(xOf(scene, times[spot.at]), -9, scene.width + 9));
    const spare = Math.max(0, 8 - (right - left)) / 2;
    this.pen.strokeStyle = this.ink.text;
    this.pen.lineWidth = 2;
    this.pen.strokeRect(left - spare, yOf(scene, band, spot.depth), right - left + 2 * spare, ROW - 1);
  }
}
