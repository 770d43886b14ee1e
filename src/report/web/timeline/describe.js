// A timeline in words: what is under the pointer, what is selected, and what was left out.
import { rowsIn } from '../lib/data.js';
import { button, h } from '../lib/dom.js';
import { counted, shorten, showCount, showNs, showTime } from '../lib/units.js';
import { facts } from '../parts/card.js';
import { functionSource, placeOf, sourceExcerpt } from '../parts/source.js';
import { MIXED, SITE_SHIFT, UNFINISHED, isDrawn, labelOf } from './decode.js';
import { bandAt, firstFrom, flowEndsIn, nearest, rowOf, spotAt, timeAt } from './scene.js';

const LINKS_MAX = 6;
const ARGS_MAX = 200;

/**
 * @param {Timeline} timeline
 * @param {Spot} spot
 */
function sliceAt(timeline, spot) {
  const { start, end, tag, count } = rowOf(timeline, spot);
  const track = timeline.tracks[spot.track];
  const site = timeline.sites[tag[spot.at] >>> SITE_SHIFT];
  const isMark = track.hasMarks && spot.depth === track.rows.length - 1;
  const many = count?.[spot.at] ?? 1;
  const others = tag[spot.at] & MIXED ? ' and others' : '';
  return {
    site,
    track,
    isMark,
    many,
    title: many > 1 ? `${showCount(many)} merged: ${site.name}${others}` : site.name,
    start: start[spot.at],
    length: end[spot.at] - start[spot.at],
    unfinished: Boolean(tag[spot.at] & UNFINISHED),
  };
}

/**
 * The lines of a tooltip, or none.
 * @param {Scene} scene
 * @param {number} x
 * @param {number} y
 */
export function describePoint(scene, x, y) {
  const spot = spotAt(scene, x, y);
  if (spot) {
    const { title, isMark, length, unfinished } = sliceAt(scene.timeline, spot);
    return [title, isMark ? 'mark' : `${showNs(length)}${unfinished ? ', unfinished' : ''}`];
  }
  const band = bandAt(scene, y);
  if (band && x < scene.gutter) return [band.label];
  if (band?.kind !== 'counter') return [];
  const { time, value, min, max } = scene.timeline.counters[band.number];
  const at = firstFrom(time, Math.floor(timeAt(scene, x)) + 1) - 1;
  if (at < 0) return [];
  const range = min[at] < max[at] ? `merged: ${showCount(min[at])} to ${showCount(max[at])}` : '';
  return [`${band.label}: ${showCount(value[at])}`, `since ${showTime(time[at], 1)}`, range];
}

/**
 * @param {Timeline} timeline
 * @param {Spot} spot
 * @param {(spot: Spot) => void} go
 */
function flowLinks(timeline, spot, go) {
  const { track, depth, time } = timeline.flows;
  return flowEndsIn(timeline, spot)
    .slice(0, LINKS_MAX)
    .map((end) => {
      const other = { track: track[end ^ 1], depth: depth[end ^ 1], at: 0 };
      other.at = nearest(rowOf(timeline, other), time[end ^ 1]).at;
      const { title, track: on } = sliceAt(timeline, other);
      const text = `${end & 1 ? 'From' : 'To'} ${shorten(title, 40)} on ${on.label}`;
      return button(text, () => go(other), { class: 'link flow' });
    });
}

/**
 * @param {Section} section
 * @param {Timeline} timeline
 * @param {Spot} spot
 * @param {string[]} args
 * @param {(spot: Spot) => void} go
 */
export function describeSlice(section, timeline, spot, args, go) {
  const { site, track, isMark, many, title, start, length, unfinished } = sliceAt(timeline, spot);
  const zone =
    isMark || isDrawn(track) ? undefined : rowsIn(section, 'zones').find((row) => row.name === site.name);
  const { processes } = timeline.index;
  const rounded = showNs(length);
  const exact = length >= 1000 ? ` (${showCount(length)} ns)` : '';
  /** @type {[string, string][]} */
  const pairs = [];
  for (let i = 0; i < args.length && pairs.length < ARGS_MAX; i += 2)
    pairs.push([args[i], args[i + 1] || '""']);
  if (args.length > 2 * ARGS_MAX) pairs.push(['and', `${showCount(args.length / 2 - ARGS_MAX)} more`]);
  return [
    h(
      'div',
      'words',
      h('h3', '', title),
      facts([
        [
          many > 1 ? 'first to last' : unfinished ? 'unfinished, after' : 'duration',
          !isMark && rounded + exact,
        ],
        ['start', showTime(start, 1)],
        ['on', track.label],
        ['in', processes.length > 1 && track.kind !== 'path' && labelOf(processes[track.process], 'process')],
        [isDrawn(track) ? 'module' : 'category', track.kind !== 'state' && site.category],
        ...pairs,
      ]),
      h(
        'div',
        'links',
        zone && h('a', { href: `#zones/zones/${zone.$}` }, `All ${showCount(zone.count)} in Zones`),
        flowLinks(timeline, spot, go),
      ),
    ),
    (isDrawn(track) && functionSource(section, site.name, site.file)) ||
      sourceExcerpt(section, placeOf(site)),
  ];
}

/**
 * @param {Section} section
 * @param {TimelineIndex} index
 */
export function describeReduction(section, index) {
  const { slices, merged, blocks, grain, tooDeep, argsDropped, flows, allFlows, sampleGrain } = index;
  const losses = [
    merged > 0 &&
      `${showCount(merged)} of ${counted(slices, 'slice')}, each shorter than ${showNs(grain)}, are merged ` +
        `into ${counted(blocks, 'fainter block')}. ` +
        'A search sees the longest in each block, and the longest of each name.',
    tooDeep > 0 && `${counted(tooDeep, 'slice')} too deep to draw are left out.`,
    argsDropped > 0 && `The shortest ${counted(argsDropped, 'slice')} have no arguments here.`,
    sampleGrain > 0 &&
      `Counters are merged to a sample every ${showNs(sampleGrain)}, with its least and most.`,
    flows < allFlows && `${showCount(flows)} of ${counted(allFlows, 'flow')} are kept, evenly.`,
  ].filter(Boolean);
  const whole = section.exportCommand && [
    ' For all of it, in Perfetto: ',
    h('code', '', section.exportCommand),
  ];
  return losses.length > 0 && h('p', 'reduction', losses.join(' '), ' The tables are exact.', whole);
}
