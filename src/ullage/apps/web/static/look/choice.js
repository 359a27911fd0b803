// Which container a question is about. It stays the same one when the scene is corrected.
import { html } from "../dom.js";
import { labelled, withOptions } from "./fields.js";
import { titleOf } from "./words.js";

export class Choice {
  #wantedId;
  #containers = [];
  #menus = [];
  #changed;

  /** `changed` is called when the user chooses another. */
  constructor(changed) {
    this.#changed = changed;
  }

  /** The chosen container or, while that one is removed, a stand-in. It is undefined if there are none. */
  get container() {
    return this.#containers.find(({ id }) => id === this.#wantedId) ?? this.#containers[0];
  }

  /** Makes a labelled menu that shows and sets this choice. */
  menu(label) {
    const menu = html("select");
    menu.addEventListener("change", () => this.choose(Number(menu.value)));
    this.#menus.push(menu);
    return labelled(label, menu);
  }

  /** Offers a scene's containers. The first is chosen if there was no choice before. */
  offer(containers) {
    this.#containers = containers;
    this.#wantedId ??= containers[0]?.id;
    const titles = Object.fromEntries(containers.map((each) => [each.id, titleOf(each)]));
    for (const menu of this.#menus) withOptions(menu, titles).value = this.container?.id;
  }

  choose(id) {
    this.#wantedId = id;
    this.#changed();
  }
}
