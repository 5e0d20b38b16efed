// The size of one volume's backups over time.
import { endTimeOf } from '@kopiur/controller/kube';
import { formatBytes } from '@kopiur/shared/quantity';
import { scaleLinear, scaleUtc } from 'd3-scale';
import { area, curveStepAfter, line } from 'd3-shape';
import { html } from 'hono/html';
import { DAY_MS, type History } from '../reports/history.ts';
import { counted } from '../reports/overview.ts';
import { badge, CLOCK, type Content, DAY, moment } from './markup.ts';

const [WIDTH, HEIGHT] = [340, 130];
const MARGIN = { top: 12, right: 18, bottom: 22, left: 56 };
/** More dots than these would hide the line. */
const MAX_DOTS = 60;

export function sizeChart({ title, backups, collapsed }: History): Content {
  const points = backups
    .flatMap((each) => {
      const [time, bytes] = [endTimeOf(each), each.status?.stats?.sizeBytes];
      return bytes === undefined || !time ? [] : { time, bytes, isCollapse: collapsed.has(each) };
    })
    .sort((a, b) => a.time - b.time);
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return undefined;
  const most = points.reduce((top, { bytes }) => Math.max(top, bytes), 1);
  // So that the ticks are round in KiB, MiB and so on.
  const unit = 1024 ** Math.floor(Math.log(most) / Math.log(1024));
  const x = scaleUtc([first.time, last.time], [MARGIN.left, WIDTH - MARGIN.right]);
  const y = scaleLinear([0, most / unit], [HEIGHT - MARGIN.bottom, MARGIN.top]).nice(3);
  const placed = points.map((point): [number, number] => [x(point.time), y(point.bytes / unit)]);
  const format = last.time - first.time > DAY_MS ? DAY : CLOCK;
  const times = [
    ...new Map(
      x
        .ticks(3)
        .map((tick) => [format.format(tick), tick] as const)
        .reverse(),
    ),
  ];
  const dots = points.map(({ time, bytes, isCollapse }, index) => {
    const [cx, cy] = placed[index] ?? [];
    const hint = html`<title>${moment(time)}: ${formatBytes(bytes)}${isCollapse && ', a collapse'}</title>`;
    if (isCollapse)
      return html`<g class="collapse"><path class="rule" d="M${cx} ${MARGIN.top}V${cy}"/><path d="M${cx} ${cy}l-7 -12h14z">${hint}</path></g>`;
    return points.length <= MAX_DOTS && html`<circle cx="${cx}" cy="${cy}" r="2.5">${hint}</circle>`;
  });
  const summary = `${counted(points.length, 'backup')}, the last ${formatBytes(last.bytes)}`;
  return html`<figure class="chart">
    <figcaption><strong>${title}</strong><small>${summary}</small>
      ${collapsed.size > 0 && badge({ tone: 'bad', word: counted(collapsed.size, 'collapse') })}</figcaption>
    <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="Size over time: ${summary}">
      ${y.ticks(3).map(
        (tick) => html`<path class="grid-line" d="M${MARGIN.left} ${y(tick)}H${WIDTH - MARGIN.right}"/>
        <text x="${MARGIN.left - 8}" y="${y(tick) + 4}" text-anchor="end">${formatBytes(tick * unit).replace('.0', '')}</text>`,
      )}
      ${times.map(([label, tick]) => html`<text x="${x(tick)}" y="${HEIGHT - 4}" text-anchor="middle">${label}</text>`)}
      <path class="area" d="${area().curve(curveStepAfter).y0(y(0))(placed)}"/>
      <path class="line" d="${line().curve(curveStepAfter)(placed)}"/>
      ${dots}
    </svg>
  </figure>`;
}
