// What the user has said about a photo, and the scene that the server makes of it.
//
// A correction is `{ words, option, id, value }`. Its option is one of api/look, or "add", "box" or "remove". Its
// `id` is that of its container: an index among those that were first found, or a later number for an added one.

/** Gives the scene with an `id` and an `index` on each container. */
export function identified(scene, ids = [...scene.containers.keys()]) {
  return { ...scene, containers: scene.containers.map((each, index) => ({ ...each, id: ids[index], index })) };
}

/** Leaves out the corrections that later ones replace, and those of containers that are removed. */
function inForce(made) {
  const replaces = (later, earlier) =>
    later.id === earlier.id && (later.option === earlier.option || later.option === "remove");
  return made.filter((each, place) => !made.slice(place + 1).some((later) => replaces(later, each)));
}

/** Gives the query that says all of `made`, and the ids of the containers that its answer will list. */
function request(found, made) {
  const boxes = new Map(found.map(({ id }) => [id, id]));
  for (const { option, id, value } of made) {
    if (option === "add" || option === "box") boxes.set(id, value);
    if (option === "remove") boxes.delete(id);
  }
  const ids = [...boxes.keys()];
  const lists = { boxes: [...boxes.values()] };
  for (const { option, id, value } of inForce(made)) {
    if (option === "ruler") lists.ruler = [value];
    else if (!["add", "box", "remove"].includes(option)) (lists[option] ??= []).push(`${ids.indexOf(id)}=${value}`);
  }
  return { ids, query: Object.fromEntries(Object.entries(lists).map(([option, list]) => [option, list.join(";")])) };
}

export class Corrections {
  #made = [];
  #first;
  #look;
  #turn = Promise.resolve();

  /** `look(query)` sends the same photo again. */
  constructor(scene, look) {
    this.scene = this.#first = identified(scene);
    this.#look = look;
  }

  /** The corrections that count now, oldest first. */
  get current() {
    return inForce(this.#made);
  }

  /** The id for a container that is about to be added. */
  get nextId() {
    return Math.max(this.#first.containers.length, ...this.#made.map(({ id = -1 }) => id + 1));
  }

  /** Adds a correction. If the server refuses it, the promise is rejected and nothing changes. */
  make(correction) {
    const isSame = (other) => ["option", "id", "value"].every((key) => other[key] === correction[key]);
    return this.#change((made) => (inForce(made).some(isSame) ? made : [...made, correction]));
  }

  /** Takes back a correction. An added container takes all that was said of it along. */
  undo(correction) {
    const goes = (each) => each === correction || (correction.option === "add" && each.id === correction.id);
    return this.#change((made) => made.filter((each) => !goes(each)));
  }

  // Changes take turns, so that each builds on the one before, however slow the server is.
  #change(changed) {
    const done = this.#turn.then(async () => {
      const made = changed(this.#made);
      const { ids, query } = request(this.#first.containers, made);
      this.scene = made.length ? { ...identified(await this.#look(query), ids), left_out: this.#first.left_out } : this.#first;
      this.#made = made;
    });
    this.#turn = done.catch(() => {});
    return done;
  }
}
