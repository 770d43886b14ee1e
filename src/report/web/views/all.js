// Which views a report has.
import { tableCard } from '../parts/table.js';
import { buildViews } from './build.js';
import { causalViews } from './causal.js';
import { changesViews } from './changes.js';
import { gainsViews } from './gains.js';
import { gpuViews } from './gpu.js';
import { kernelViews } from './kernel.js';
import { profileViews } from './profile.js';
import { rankViews } from './ranks.js';
import { traceViews } from './trace.js';

/** @type {Record<Section['kind'], (section: Section) => ViewPlan[]>} */
const PLANNERS = {
  changes: changesViews,
  causal: causalViews,
  gains: gainsViews,
  build: buildViews,
  gpu: gpuViews,
  kernel: kernelViews,
  trace: (section) => [...rankViews(section), ...profileViews(section), ...traceViews(section)],
};

/**
 * So that no table is lost, those that no view knows get one of their own.
 * @param {Section} section
 * @param {ViewPlan[]} plans
 * @returns {ViewPlan[]}
 */
function rest(section, plans) {
  const tables = section.tables
    .filter(({ name, rows }) => rows.length && !plans.some((plan) => plan.tables.includes(name)))
    .map(({ name }) => name);
  const render = (/** @type {Page} */ page) => tables.map((name) => tableCard(page, name));
  return tables.length ? [{ id: `${section.kind}-more`, title: 'More tables', tables, render }] : [];
}

/**
 * @param {LeverReport} report
 * @returns {View[]}
 */
export function viewsOf(report) {
  return report.sections.flatMap((section) => {
    const plans = PLANNERS[section.kind](section);
    const number = section.id.slice(section.kind.length);
    return [...plans, ...rest(section, plans)].map((plan) => ({
      ...plan,
      section,
      id: plan.id + number,
      title: `${plan.title} ${number}`.trim(),
    }));
  });
}
