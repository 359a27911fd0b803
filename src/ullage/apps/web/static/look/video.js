// What was seen in a video whose sound gives no level: the fill over time, or a choice of containers to watch.
import { html } from "../dom.js";
import { levelChart } from "./chart.js";
import { identified } from "./corrections.js";
import { button } from "./fields.js";
import { Picture } from "./picture.js";
import { fillOf, nameOf } from "./words.js";

// By eye, a container's size is a guess. So the chart is of the fill, which does not depend on that.
function chart(readings) {
  return levelChart({
    title: "The fill, over time",
    rows: readings.map(({ time_s: timeS, fill, fill_range: range }) => ({ timeS, level: fill, range })),
    top: 1,
    bottom: 0,
    labels: ["full", "75 %", "50 %", "25 %", "empty"],
    describe: ({ level, range }) => `it is ${fillOf({ fill: level, fill_range: range })}`,
  });
}

function summarise({ readings, reason, cut_short: cutShort, choices }) {
  if (choices) return "Several containers can be seen in the video. Pick the one to watch.";
  const seen = readings.filter(({ fill }) => fill !== null);
  const part = cutShort ? ` Only the first ${Math.round(readings.at(-1).time_s)} s were watched.` : "";
  if (!seen.length) return `No level was seen in the video, because ${reason}.${part}`;
  const [first, last] = [seen[0], seen.at(-1)].map((each) => `${fillOf(each)} at ${each.time_s.toFixed(1)} s`);
  return `Read by eye, since no level was heard. It is ${first}, and ${last}.${part}`;
}

/** The frame in which to pick a container. `picked` is called with it. */
function chooser(choices, picked) {
  const { containers } = identified(choices);
  const picture = new Picture(choices, (id) => pick(containers[id]));
  const pick = (container) => {
    picture.highlight([container.id]);
    picked(container);
  };
  picture.draw(containers);
  const buttons = containers.map((each) => button(`Watch ${nameOf(each)}`, () => pick(each)));
  return [picture.element, html("div", { class: "row wrapping" }, ...buttons)];
}

/** Adds the video to `card`, and gives a few words on what was seen. `watch(query)` sends it again. */
export function showVideo(card, video, watch) {
  const [summary, plot] = [html("p"), html("div")];
  const show = (answer) => {
    summary.textContent = summarise(answer);
    plot.replaceChildren(...(answer.readings.some(({ fill }) => fill !== null) ? [chart(answer.readings)] : []));
  };
  let latest;
  async function watchOne(container) {
    latest = container;
    summary.textContent = `Watching ${nameOf(container)}…`;
    plot.replaceChildren();
    try {
      const answer = await watch({ box: container.box.join() });
      if (container === latest) show(answer);
    } catch ({ message }) {
      if (container === latest) summary.textContent = message;
    }
  }

  show(video);
  if (video.choices) {
    const [picture, buttons] = chooser(video.choices, watchOne);
    summary.setAttribute("role", "status");
    card.append(html("div", { class: "scene" }, picture, html("div", { class: "group" }, buttons, summary, plot)));
  } else {
    card.append(summary, plot);
  }
  return summary.textContent;
}
