// A level over time, with its range, a time axis, and a read-out that follows a pointer or a slider.
import { html, svg } from "../dom.js";
import { labelled } from "./fields.js";
import { clamp } from "./polygons.js";

const [LEFT, TOP, WIDTH, HEIGHT] = [74, 12, 304, 190];
const VIEW = [400, 236];
const [MOST_POINTS, MOST_TICKS] = [2_000, 6];
const TICKS_S = [0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1_200, 1_800, 3_600];

function timeAxis(durationS, x) {
  const stepS = TICKS_S.find((each) => durationS / each < MOST_TICKS) ?? 3_600 * Math.ceil(durationS / 3_600 / MOST_TICKS);
  const timesS = Array.from({ length: Math.floor(durationS / stepS) + 1 }, (_, tick) => tick * stepS);
  return timesS.flatMap((timeS) => [
    svg("path", { class: "grid", d: `M${x(timeS)} ${TOP}v${HEIGHT + 6}` }),
    svg("text", { x: x(timeS), y: TOP + HEIGHT + 24, "text-anchor": "middle" }, stepS < 60 ? `${timeS} s` : `${timeS / 60} min`),
  ]);
}

function levelAxis(labels) {
  return labels.flatMap((label, index) => {
    const y = TOP + (HEIGHT * index) / (labels.length - 1);
    return [svg("path", { class: "grid", d: `M${LEFT} ${y}h${WIDTH}` }), svg("text", { x: LEFT - 6, y: y + 5, "text-anchor": "end" }, label)];
  });
}

/** The level's line and its range, in stretches, so that a time with no level is a gap. */
function curves(rows, x, y) {
  const stretches = [[]];
  for (let index = 0; index < rows.length; index += Math.ceil(rows.length / MOST_POINTS)) {
    if (rows[index].level !== null) stretches.at(-1).push(rows[index]);
    else if (stretches.at(-1).length) stretches.push([]);
  }
  return stretches.flatMap((stretch) => {
    const line = (levelOf) => stretch.map((row) => `${x(row.timeS).toFixed(1)},${y(levelOf(row)).toFixed(1)}`);
    const band = [...line(({ range }) => range[0]), ...line(({ range }) => range[1]).reverse()];
    return [
      svg("polygon", { class: "range", points: band.join(" ") }),
      svg("polyline", { class: "level", points: line(({ level }) => level).join(" ") }),
    ];
  });
}

/**
 * `rows` are `{ timeS, level, range }`, in order, with a level of null where there is none.
 * The levels run from `top` to `bottom`, and `labels` are spread evenly between those.
 * `describe(row)` puts a row that has a level into words.
 */
export function levelChart({ title, rows, top, bottom, labels, describe }) {
  const durationS = rows.at(-1).timeS;
  const x = (timeS) => LEFT + (WIDTH * timeS) / durationS;
  const y = (level) => TOP + HEIGHT * clamp((level - top) / (bottom - top), 0, 1);
  const [cursor, dot] = [svg("path", { class: "cursor" }), svg("circle", { class: "dot", r: 5 })];
  const about = { class: "chart", viewBox: `0 0 ${VIEW.join(" ")}`, role: "img", "aria-label": title };
  const chart = svg("svg", about, ...timeAxis(durationS, x), ...levelAxis(labels), ...curves(rows, x, y), cursor, dot);
  const slider = html("input", { type: "range", min: 0, max: rows.length - 1 });
  // A screen reader has the same words from the slider.
  const readOut = html("output", { class: "read-out", "aria-live": "off" });

  function show(index) {
    const row = rows[index];
    slider.value = index;
    readOut.textContent = `At ${row.timeS.toFixed(1)} s, ${row.level === null ? "there is no level" : describe(row)}.`;
    slider.setAttribute("aria-valuetext", readOut.textContent);
    cursor.setAttribute("d", `M${x(row.timeS)} ${TOP}v${HEIGHT}`);
    dot.toggleAttribute("hidden", row.level === null);
    dot.setAttribute("transform", `translate(${x(row.timeS)} ${y(row.level)})`);
  }

  function follow({ clientX }) {
    const { left, width } = chart.getBoundingClientRect();
    const timeS = durationS * clamp((((clientX - left) * VIEW[0]) / width - LEFT) / WIDTH, 0, 1);
    show(rows.findIndex((row) => row.timeS >= timeS));
  }

  slider.addEventListener("input", () => show(Number(slider.value)));
  for (const type of ["pointerdown", "pointermove"]) chart.addEventListener(type, follow);
  show(rows.findLastIndex(({ level }) => level !== null));
  return html("div", { class: "group level-chart" }, chart, readOut, labelled("Time", slider));
}
