// Draws a container's section at a tilt. It is a sketch: the millilitres beside it come from the server.
import { svg } from "../dom.js";
import { area, below } from "./polygons.js";

/** The y of the line below which `share` of the section lies. It is within `reach` of 0. */
function levelOf(section, share, reach) {
  let [high, low] = [-reach, reach];
  for (let halving = 0; halving < 16; halving++) {
    const middle = (high + low) / 2;
    if (area(below(section, middle)) > share * area(section)) high = middle;
    else low = middle;
  }
  return low;
}

export function drawTilted(drawing, { shape: { profile }, fill, covered }, degrees, tilt) {
  const height = profile.at(-1)[0];
  const [sin, cos] = [Math.sin, Math.cos].map((part) => part((degrees * Math.PI) / 180));
  const side = (sign) => profile.map(([up, across]) => [(sign * across) / 2, height / 2 - up]);
  const wall = [...side(-1).reverse(), ...side(1)].map(([x, y]) => [x * cos - y * sin, x * sin + y * cos]);
  const reach = 1.1 * Math.max(...wall.map((point) => Math.hypot(...point)));

  const [level, lip] = [levelOf(wall, fill ?? 0, reach), wall.at(-1)[1]];
  const pours = tilt.pours_from_deg !== null && degrees >= tilt.pours_from_deg;
  const openSurface = pours ? lip : Math.max(level, lip);
  const parts = [
    svg("polygon", { class: fill === null ? "unseen-content" : "air", points: wall.join(" ") }),
    fill > 0 && svg("polygon", { class: "water", points: below(wall, covered ? level : openSurface).join(" ") }),
    svg("polyline", { class: "wall", points: wall.join(" ") }),
    covered && svg("polyline", { class: "wall lid", points: [wall[0], wall.at(-1)].join(" ") }),
    fill === null && svg("text", { "font-size": reach / 2 }, "?"),
  ];
  drawing.setAttribute("viewBox", `${-reach} ${-reach} ${2 * reach} ${2 * reach}`);
  drawing.replaceChildren(...parts.filter(Boolean));
}
