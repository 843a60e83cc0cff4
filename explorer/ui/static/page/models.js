// Ties Bokeh's and Panel's models to the parts of the same names. `ui/widgets.py` tags them.

/** @import { Bitmap, Model, Part, Tag } from "#types.js" */
/** @import { Session } from "#page/session.js" */
import { Control } from "#page/controls.js"

/**
 * Bokeh wants RGBA words, with the bottom row first.
 * @param {Bitmap} bitmap
 */
export function rgbaWords({ shape: [height, width, colours = 1], bytes }) {
  const words = new Uint32Array(height * width)
  const [green, blue] = colours == 3 ? [1, 2] : [0, 0]
  for (let row = 0, from = 0; row < height; row++) {
    for (let to = (height - 1 - row) * width, end = to + width; to < end; to++, from += colours) {
      words[to] = 0xff000000 | (bytes[from + blue] << 16) | (bytes[from + green] << 8) | bytes[from]
    }
  }
  return words
}

/** @param {Bitmap} bitmap */
function image(bitmap) {
  const options = { dtype: "uint32", shape: bitmap.shape.slice(0, 2) }
  return Bokeh.require("core/util/ndarray").ndarray(rgbaWords(bitmap), options)
}

/**
 * @param {Model} model
 * @param {Tag} tag
 * @param {Part} part
 */
function showPart(model, tag, { value, options, sends, shows, query, data, ...properties }) {
  if (data) properties.data = data.image ? { ...data, image: data.image.map(image) } : data
  if (query != null) properties.value = `${location.origin}${location.pathname}?${query}`
  if (value != null && !tag.kind) properties.value = value
  if (shows != null) {
    const held = (/** @type {string} */ name) =>
      tag.holds?.find(({ tags }) => tags.some((each) => each.when == name))
    properties.children = [shows].flat().map(held).filter(Boolean)
  }
  const isNewlyLit = String(properties.css_classes) == "lit" && String(model.css_classes) != "lit"
  model.setv(properties)
  if (isNewlyLit && model.name) reveal(model.name)
}

/**
 * Scrolls the plot or card of that name into view, since on a phone it may be far from its control.
 * @param {string} name
 */
export function reveal(name) {
  const shown = [...Bokeh.index.all_views()].find(({ model }) => model.name == name)
  shown?.el.scrollIntoView({ block: "nearest" })
}

/**
 * Shows the layout. Gives its document, and what its widgets call when they are used.
 * @param {Session} session
 * @param {unknown} layout
 * @param {AbortSignal} signal takes it away again
 */
export async function build(session, layout, signal) {
  const views = await Bokeh.embed.embed_item(layout, "page"), [{ model: { document } }] = views
  signal.onabort = () => {
    views.clear()
    document.clear()
    Bokeh.documents.splice(Bokeh.documents.indexOf(document), 1)
  }
  /** @type {Map<Model, Control>} */
  const controls = new Map()
  for (const model of document.all_models) {
    const tags = model.tags.filter((tag) => tag?.part)
    if (model.name && !tags.length) tags.push({ part: model.name })
    for (const tag of tags) {
      session.watch(tag.part, (part) => showPart(model, tag, part), signal)
      if (tag.kind) controls.set(model, new Control(session, model, tag))
    }
  }
  const follow = () => controls.forEach((control) => control.follow())
  session.addEventListener("frame", follow, { signal })
  follow()
  return {
    document,
    /** @param {Model} model */
    changed: (model) => controls.get(model)?.changed(),
    /** @param {{ origin: Model }} click */
    clicked({ origin }) {
      const tag = origin.tags.find((each) => each.sends)
      if (tag?.sends) session.send(session.parts[tag.part]?.sends ?? tag.sends[0], tag.sends[1])
    },
  }
}
