// The data that src/report/page.c and pack.c write, and what the modules pass each other.

type Cell = string | number | boolean | null;

type Unit =
  'plain' | 'count' | 'ns' | 'ns_change' | 'share' | 'change' | 'bytes' | 'bytes_change' | 'bytes_per_s';

interface Column {
  /** For programs, or ''. */
  name: string;
  /** For people, or ''. */
  heading: string;
  unit: Unit;
  place: number;
  quiet: boolean;
  elastic: boolean;
  indented: boolean;
  depth: boolean;
}

interface Table {
  name: string;
  /** What prints it in a terminal, or ''. */
  command: string;
  omitted: number;
  forPrograms: boolean;
  columns: Column[];
  rows: Cell[][];
}

/** A row by its columns' names. `$` is its number. */
type Row = { $: number; [column: string]: any };

interface Excerpt {
  file: string;
  line: number;
  first: number;
  newer: boolean;
  lines: string[];
}

interface Section {
  id: string;
  kind: 'changes' | 'causal' | 'gains' | 'gpu' | 'kernel' | 'build' | 'trace';
  subject: string;
  headline: string;
  notes: string[];
  warnings: string[];
  hasTimeline: boolean;
  exportCommand: string;
  excerpts: Excerpt[];
  tables: Table[];
}

interface LeverReport {
  title: string;
  version: string;
  withoutSource: boolean;
  redacted: boolean;
  /** The source files that it has text of. */
  quoted: string[];
  answers: Table;
  sections: Section[];
}

type Child = Node | string | number | false | null | undefined | Child[];

/** A part of a view's state, as text. It is '' as the view starts. */
interface Kept {
  get(): string;
  /** The value may be anything, as people edit addresses. */
  set(value: string): void;
  /** A change is no step for Back. */
  minor?: boolean;
}

/** What a view is given to draw itself with. */
interface Page {
  report: LeverReport;
  section: Section;
  /** Act on the address #VIEW/VERB/ARGUMENT. A table's name is a verb, with a row's number. */
  on(verb: string, action: (argument: string) => void): void;
  /** Hold this in the address, as #VIEW?NAME=VALUE. Parts are restored in the order of their first call. */
  keep(name: string, kept: Kept): void;
}

interface View {
  id: string;
  title: string;
  section: Section;
  /** The tables that it shows; any other gets a plain card in its section's last view. */
  tables: string[];
  render(page: Page): Child | Promise<Child>;
}

/** A view, as the module for its kind of section describes it. */
type ViewPlan = Omit<View, 'section'>;

interface Site {
  name: string;
  category: string;
  file: string;
  line: number;
}

/** One row of a track, in columns, in order of `start`. Times are nanoseconds. */
interface Slices {
  start: Float64Array;
  end: Float64Array;
  /** The latest end so far, which differs from `end` only where slices overlap. */
  reach: Float64Array;
  /** The site's number * 16, plus flags. */
  tag: Uint32Array;
  /** How many each holds, if any is a merged block. */
  count: Float64Array | null;
  /** The line of the args that its first slice with any has. */
  firstArgs: number;
}

interface Track {
  label: string;
  /** What a search for threads goes by. */
  names: string[];
  /** -1 for the critical path. */
  process: number;
  /** A profiled thread has a 'state' and 'samples' beside its zones. */
  kind: 'thread' | 'queue' | 'async' | 'state' | 'samples' | 'path';
  /** The same for all the tracks of one thread. */
  thread: number;
  /** By depth; then its marks, if it has any. */
  rows: Slices[];
  hasMarks: boolean;
}

interface Counter {
  label: string;
  process: number;
  time: Float64Array;
  value: Float64Array;
  min: Float64Array;
  max: Float64Array;
  least: number;
  most: number;
}

/** Flow i starts at entry 2i of each, and ends at 2i + 1. */
interface Flows {
  track: Uint32Array;
  depth: Uint32Array;
  time: Float64Array;
}

interface TimelineIndex {
  span: number;
  slices: number;
  grain: number;
  /** Each name's longest slice is there by itself, if it is at least this long. */
  longestFrom: number;
  merged: number;
  blocks: number;
  tooDeep: number;
  argsDropped: number;
  samples: number;
  sampleGrain: number;
  allFlows: number;
  flows: number;
  processes: { name: string; id: string }[];
  /** `rows` has each row's length, and last that of the marks. */
  tracks: {
    name: string;
    id: string;
    process: number;
    thread: number;
    kind: Track['kind'];
    /** The site that stands for its thread on the critical path, or -1. */
    pathSite: number;
    rows: number[];
  }[];
  counters: { name: string; process: number; samples: number }[];
  sites: [string, string, string, number][];
}

interface Timeline {
  index: TimelineIndex;
  sites: Site[];
  tracks: Track[];
  /** By the site of a thread on the critical path: its track. */
  onPath: Map<number, number>;
  counters: Counter[];
  flows: Flows;
}

/** One slice. */
interface Spot {
  track: number;
  depth: number;
  at: number;
}

/** A strip of the timeline: a process's heading, or the track or counter of that number. */
interface Band {
  kind: 'process' | 'track' | 'counter';
  number: number;
  label: string;
  top: number;
  /** Where its rows begin. */
  body: number;
  height: number;
  rows: number;
  folded: boolean;
}

/** What a search of the timeline found. */
interface Found {
  /** By track and depth, the places of the slices that match. */
  matches: Uint32Array[][];
  count: number;
  /** By track: whether its thread's name matches. */
  tracks: boolean[];
  threads: number;
  /** The slices match for being on those threads, and not by their own names. */
  byThread: boolean;
}

/** All that one frame of the timeline depends on. */
interface Scene {
  timeline: Timeline;
  /** By site: its place in the palette. */
  colours: Uint8Array;
  from: number;
  to: number;
  scroll: number;
  width: number;
  height: number;
  gutter: number;
  bands: Band[];
  /** By track: its band, unless its process is folded. */
  bandOf: (Band | undefined)[];
  folded: Set<string>;
  selected: Spot | null;
  found: Found | null;
  arrows: boolean;
}
