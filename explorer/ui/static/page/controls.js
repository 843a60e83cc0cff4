// A widget that sends a command when it is changed, and otherwise shows what frames say.

/** @import { Model, Part, Tag } from "#types.js" */
/** @import { Session } from "#page/session.js" */

/** @param {number} value */
const twoFigures = (value) => Number(value.toPrecision(2))

/**
 * From a slider's position to its value, and back.
 * @type {Record<NonNullable<Tag["scale"]>, [(at: number) => number, (value: number) => number]>}
 */
export const SCALES = {
  linear: [(position) => Number(position.toFixed(2)), (value) => value],
  log: [(position) => twoFigures(10 ** position), Math.log10],
  square: [(position) => twoFigures(position ** 2), Math.sqrt],
}

/**
 * A control's property, and how that maps to and from a command's value.
 * @param {Tag} tag
 * @returns {[string, (shown: any) => unknown, (value: any) => unknown]}
 */
function mapping(tag) {
  /** @param {unknown} value */
  const same = (value) => value
  /** @param {number} place */
  const valueAt = (place) => tag.values?.[place]
  /** @param {unknown} value */
  const placeOf = (value) => tag.values?.indexOf(value)
  switch (tag.kind) {
    case "flag": return ["active", same, same]
    case "slider": return ["value", ...SCALES[tag.scale ?? "linear"]]
    case "toggle": return ["active", valueAt, placeOf]
    case "boxes": return ["active", (places) => places.map(valueAt), (all) => all.map(placeOf)]
    default: return ["value", same, same]
  }
}

export class Control {
  #sentAs = 0
  /** @type {Part | undefined} */
  #followed

  /**
   * @param {Session} session
   * @param {Model} model
   * @param {Tag} tag
   */
  constructor(session, model, tag) {
    this.session = session
    this.model = model
    this.tag = tag
    const [property, toValue, fromValue] = mapping(tag)
    this.property = property
    this.toValue = toValue
    this.fromValue = fromValue
    this.known = this.now
    session.settings.add(tag.part)
  }

  /** Its value, as JSON so that lists compare. */
  get now() {
    return JSON.stringify(this.toValue(this.model[this.property]) ?? null)
  }

  changed() {
    if (this.now == this.known) return // a frame did it
    this.known = this.now
    this.#sentAs = this.session.send(this.tag.part, JSON.parse(this.now))
  }

  follow() {
    const { model, tag, session } = this
    const part = session.parts[tag.part]
    // Frames that were made before the last command was heard would undo it.
    if (!part || this.#sentAs > session.heard) return
    if (part == this.#followed && !this.#sentAs) return
    if (part.options && tag.kind == "toggle") model.labels = tag.values = part.options
    else if (part.options) model.options = part.options
    if (JSON.stringify(part.value) != this.now) model[this.property] = this.fromValue(part.value)
    this.known = this.now
    this.#followed = part
    this.#sentAs = 0
  }
}
