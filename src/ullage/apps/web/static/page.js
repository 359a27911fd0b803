// Shows the view that the address names.
import { byId } from "./dom.js";
import "./look.js";
import { abandon } from "./pour.js";

function show() {
  const shown = location.hash === "#look" ? "look" : "pour";
  if (shown !== "pour") abandon("hidden");
  for (const link of document.querySelectorAll("nav a")) {
    const name = link.hash.slice(1);
    byId(`${name}-view`).hidden = name !== shown;
    if (name === shown) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
}

addEventListener("hashchange", show);
show();
byId("trust").hidden = location.protocol !== "https:";
