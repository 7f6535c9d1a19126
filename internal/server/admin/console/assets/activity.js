// Small charts of traffic, latency and spend.

import { el, fill } from "/ui/dom.js";
import * as format from "/ui/format.js";
import * as api from "./api.js";
import { poll } from "./live.js";

const windows = new Map([["1h", "1 hour"], ["24h", "24 hours"], ["7d", "7 days"]]);

// A series is its field in a bucket, its name, and its colour.
const charts = [
  { name: "Messages", say: format.count, series: [["received", "Received", "faint"], ["sent", "Sent", "accent"], ["failed", "Failed", "bad"]] },
  { name: "Time to first reply", say: format.duration, gaps: true, series: [["p50_millis", "Median", "accent"], ["p95_millis", "95th percentile", "faint"]] },
  { name: "Tokens", say: format.count, series: [["tokens", "In and out", "accent"]] },
  { name: "Cost", say: format.cost, fractions: true, none: "No cost. It is counted for models that have prices.", series: [["cost", "At the configured prices", "accent"]] },
];

export function activityPage(page) {
  page.title("Activity");
  const chosen = windows.has(page.query.get("window")) ? page.query.get("window") : "24h";
  const [scope, partial, grid, table] = [el("p.muted"), el("p.notice.warn", { hidden: true }), el("div.charts"), el("table")];
  poll(page.signal, 15_000, async () => {
    const stats = await api.get(`/stats?window=${chosen}`, page.signal);
    scope.textContent = `${format.moment(stats.from)} to ${format.moment(stats.to)}, from ${format.plural(stats.threads, "thread")}. ` +
      `Each step is ${format.duration(stats.step_seconds * 1000).replace("60 min", "1 h")}.`;
    partial.hidden = new Date(stats.complete_from) <= new Date(stats.from);
    partial.textContent = `There was too much to read it all, so figures before ${format.moment(stats.complete_from)} are too low. /metrics counts everything.`;
    fill(grid, charts.map((spec) => chart(spec, stats)));
    fill(table, figures(stats));
  });
  const tabs = [...windows].map(([name, label]) => el("a", { href: `#/activity?window=${name}`, "aria-current": name === chosen && "true" }, label));
  return el("div.stack", el("div.thread-bar", el("h1", "Activity"), el("div.tabs", { role: "group", "aria-label": "Window" }, tabs)),
    scope, partial, grid, el("details.figures", el("summary", "As a table"), el("div.card", { tabindex: 0 }, table)));
}

const value = (spec, bucket, field) => (spec.gaps && bucket.replies === 0 ? "–" : spec.say(bucket[field]));

/** ceiling is the next round number that halves well. */
function ceiling(most, fractions) {
  const unit = 10 ** Math.floor(Math.log10(most));
  return Math.max(fractions ? 0 : 2, unit * [1, 2, 4, 6, 8, 10].find((n) => n * unit >= most));
}

function chart(spec, { buckets, total }) {
  const most = Math.max(...buckets.flatMap((bucket) => spec.series.map(([field]) => bucket[field])));
  const top = most && ceiling(most, spec.fractions);
  const column = (bucket) => el("div.column", { title: [format.moment(bucket.start), ...spec.series.map(([field, name]) => `${name}: ${value(spec, bucket, field)}`)].join("\n") },
    spec.series.map(([field, , colour]) => {
      const bar = el(`div.bar.${colour}`);
      bar.style.height = bucket[field] ? `max(2px, ${(100 * bucket[field]) / top}%)` : "0";
      return bar;
    }));
  return el("section.card.chart", { "aria-label": spec.name }, el("h2", spec.name),
    el("dl.totals", spec.series.map(([field, name, colour]) => el("div", el(`dt.${colour}`, name), el("dd", value(spec, total, field))))),
    most === 0 ? el("p.empty", spec.none ?? "Nothing in this window.") : el("div.plot", { "aria-hidden": "true" },
      el("div.scale", [top, top / 2].map((n) => el("span", spec.say(n))), el("span", "0")),
      el("div.bars", buckets.map(column)),
      el("div.axis", el("span", format.moment(buckets[0].start)), el("span", "now"))));
}

function figures({ buckets }) {
  const columns = charts.flatMap((spec) => spec.series.map(([field, name]) => ({ spec, field, name: spec.series.length > 1 ? name : spec.name })));
  return [
    el("thead", el("tr", el("th", "From"), columns.map(({ name }) => el("th", name)))),
    el("tbody", buckets.toReversed().map((bucket) => el("tr", el("th", format.moment(bucket.start)), columns.map(({ spec, field }) => el("td", value(spec, bucket, field)))))),
  ];
}
