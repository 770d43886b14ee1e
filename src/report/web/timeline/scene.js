// Where everything in a timeline is: its bands, the range in view, and what lies under a point.
import { groupBy } from '../lib/data.js';
import { clamp } from '../lib/units.js';
import { isDrawn, labelOf } from './decode.js';

export const ROW = 20;
export const AXIS = 26;
export const COUNTER = 40;
const HEADING = 24;
const CAPTION = 18; // Above a track, where there is no gutter for its name.
const PADDING = 4;
const GUTTER_FROM = 720;
const PROCESSES_MANY = 8;
const SPAN_LEAST = 10;
const NEAR = 3; // Pixels, for a click on something thin.

/**
 * The first place from `low` whose value is at least `value`. It gallops, since that is often near.
 * @param {Float64Array | Uint32Array} values
 * @param {number} value
 */
export function firstFrom(values, value, low = 0) {
  let high = low;
  for (let step = 1; high < values.length && values[high] < value; step *= 2) {
    low = high + 1;
    high += step;
  }
  high = Math.min(high, values.length);
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * A thread's state, zones and samples go together, in that order. Counters come last.
 * @param {Track | Counter} member
 */
const placeInProfile = (member) =>
  'rows' in member
    ? 3 * member.thread + (member.kind === 'state' ? 0 : member.kind === 'samples' ? 2 : 1)
    : Number.MAX_VALUE;

/** @param {Scene} scene */
export function layOut(scene) {
  const { tracks, counters, index } = scene.timeline;
  scene.gutter = scene.width >= GUTTER_FROM ? 176 : 0;
  scene.bands = [];
  scene.bandOf = [];
  let top = 0;
  /**
   * @param {Band['kind']} kind
   * @param {number} number
   * @param {string} label
   */
  const add = (kind, number, label, depths = 1) => {
    const folded = scene.folded.has(`${kind} ${number}`);
    const rows = folded ? 1 : depths;
    const body = top + (scene.gutter ? PADDING : CAPTION);
    const height =
      kind === 'process' ? HEADING : body - top + (kind === 'track' ? rows * ROW : COUNTER) + PADDING;
    const band = { kind, number, label, top, body, height, rows, folded };
    scene.bands.push(band);
    top += height;
    return band;
  };

  const members = [...tracks, ...counters].map((member, number) => ({ member, number }));
  const shown = members.filter(
    ({ member }) => member.process >= 0 && (!('rows' in member) || member.rows.length),
  );
  const path = tracks.findIndex((track) => track.kind === 'path');
  if (path >= 0) scene.bandOf[path] = add('track', path, tracks[path].label, tracks[path].rows.length);
  if (tracks.some(isDrawn)) shown.sort((a, b) => placeInProfile(a.member) - placeInProfile(b.member));
  const groups = [...groupBy(shown, ({ member }) => member.process)].sort(([a], [b]) => a - b);
  for (const [process, group] of groups) {
    const owner = index.processes[process];
    // A heading for each of many processes with one thread would halve what is in sight.
    const isBare = groups.length >= PROCESSES_MANY && group.length === 1;
    const isHeaded = !isBare && (groups.length > 1 || owner.name);
    if (isHeaded && add('process', process, labelOf(owner, 'process')).folded) continue;
    for (const { member, number } of group) {
      if ('rows' in member) scene.bandOf[number] = add('track', number, member.label, member.rows.length);
      else add('counter', number - tracks.length, member.label);
    }
  }
  return top;
}

/** @param {Scene} scene */
export const pixelsPerNs = (scene) => (scene.width - scene.gutter) / (scene.to - scene.from);

/**
 * @param {Scene} scene
 * @param {number} time
 */
export const xOf = (scene, time) => scene.gutter + (time - scene.from) * pixelsPerNs(scene);

/**
 * @param {Scene} scene
 * @param {number} x
 */
export const timeAt = (scene, x) => scene.from + (x - scene.gutter) / pixelsPerNs(scene);

/**
 * The top of a row, on the canvas. In a folded track, all are at its first.
 * @param {Scene} scene
 * @param {Band} band
 * @param {number} depth
 */
export const yOf = (scene, band, depth) =>
  AXIS + band.body + Math.min(depth, band.rows - 1) * ROW - scene.scroll;

/**
 * Show this range, as far as the trace reaches.
 * @param {Scene} scene
 * @param {number} from
 * @param {number} span
 */
export function setRange(scene, from, span) {
  const whole = Math.max(scene.timeline.index.span, SPAN_LEAST);
  // Far into a long trace, a double cannot tell nanoseconds apart.
  const kept = clamp(span, Math.max(SPAN_LEAST, whole * 1e-13), whole);
  scene.from = clamp(from, 0, whole - kept);
  scene.to = scene.from + kept;
}

/**
 * @param {Scene} scene
 * @param {number} factor Below 1 to zoom in.
 * @param {number} time What stays in its place.
 */
export function zoomAround(scene, factor, time) {
  const span = scene.to - scene.from;
  const place = (time - scene.from) / span;
  setRange(scene, scene.from, span * factor);
  setRange(scene, time - place * (scene.to - scene.from), scene.to - scene.from);
}

/**
 * @param {Scene} scene
 * @param {number} y On the canvas.
 */
export function bandAt(scene, y) {
  const within = y - AXIS + scene.scroll;
  return y < AXIS ? undefined : scene.bands.find((band) => within < band.top + band.height);
}

/**
 * The slice at that time, or else the nearest; and how far off that is.
 * @param {Slices} row
 * @param {number} time
 */
export function nearest({ start, end, reach }, time) {
  let at = Math.min(firstFrom(reach, time), start.length - 1);
  // Of those that overlap, the last is drawn on top.
  for (let i = at + 1; i < start.length && start[i] <= time; i++) if (end[i] >= time) at = i;
  const gap = (/** @type {number} */ i) => Math.max(start[i] - time, time - end[i], 0);
  if (at > 0 && gap(at - 1) < gap(at)) at--;
  return { at, gap: at < 0 ? Infinity : gap(at) };
}

/**
 * @param {Scene} scene
 * @param {number} x
 * @param {number} y
 * @returns {Spot | null}
 */
export function spotAt(scene, x, y) {
  const band = bandAt(scene, y);
  if (band?.kind !== 'track' || x < scene.gutter) return null;
  const depth = Math.floor((y - yOf(scene, band, 0)) / ROW);
  if (depth < 0 || depth >= band.rows) return null;
  const { at, gap } = nearest(scene.timeline.tracks[band.number].rows[depth], timeAt(scene, x));
  return gap * pixelsPerNs(scene) <= NEAR ? { track: band.number, depth, at } : null;
}

/**
 * @param {Timeline} timeline
 * @param {Spot} spot
 */
export const rowOf = (timeline, { track, depth }) => timeline.tracks[track].rows[depth];

/**
 * The slice `rows` above or below, or `along` before or after; or the same one, at an edge.
 * @param {Scene} scene
 * @param {Spot} spot
 * @param {number} along
 * @param {number} rows
 * @returns {Spot}
 */
export function neighbour(scene, spot, along, rows) {
  const { timeline } = scene;
  const row = rowOf(timeline, spot);
  if (!rows) return { ...spot, at: clamp(spot.at + along, 0, row.start.length - 1) };
  const all = scene.bands
    .filter((band) => band.kind === 'track')
    .flatMap((band) =>
      Array.from({ length: band.rows }, (_, depth) => ({ track: band.number, depth, at: 0 })),
    )
    .filter((each) => rowOf(timeline, each).start.length);
  const next = all[all.findIndex((each) => each.track === spot.track && each.depth === spot.depth) + rows];
  const middle = clamp((row.start[spot.at] + row.end[spot.at]) / 2, scene.from, scene.to);
  return next ? { ...next, at: nearest(rowOf(timeline, next), middle).at } : spot;
}

/**
 * The ends of flows that lie in a slice, as places in `timeline.flows`.
 * @param {Timeline} timeline
 * @param {Spot} spot
 */
export function flowEndsIn(timeline, spot) {
  const { track, depth, time } = timeline.flows;
  const row = rowOf(timeline, spot);
  const ends = [];
  for (let i = 0; i < time.length; i++) {
    const here = track[i] === spot.track && depth[i] === spot.depth;
    if (here && time[i] >= row.start[spot.at] && time[i] <= row.end[spot.at]) ends.push(i);
  }
  return ends;
}
