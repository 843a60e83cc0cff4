// Ties Bokeh's and Panel's models to the parts of the same names. `ui/widgets.py` tags them.

const twoFigures = (value) => Number(value.toPrecision(2))
explorer.scales = { // from a slider's position to its value, and back
  linear: [(position) => Number(position.toFixed(2)), (value) => value],
  log: [(position) => twoFigures(10 ** position), Math.log10],
  square: [(position) => twoFigures(position ** 2), Math.sqrt],
}

// For each kind of control: its property, and how that maps to and from a command's value.
const same = (value) => value
const KINDS = {
  value: () => ["value", same, same],
  flag: () => ["active", same, same],
  slider: (tag) => ["value", ...explorer.scales[tag.scale]],
  toggle: (tag) => ["active", (at) => tag.values[at], (value) => tag.values.indexOf(value)],
  boxes: (tag) => [
    "active",
    (places) => places.map((at) => tag.values[at]),
    (values) => values.map((value) => tag.values.indexOf(value)),
  ],
}

class Control {
  sentAs = 0

  constructor(model, tag) {
    Object.assign(this, { model, tag })
    ;[this.property, this.toValue, this.fromValue] = KINDS[tag.kind](tag)
    this.known = this.now
  }

  get now() {
    return JSON.stringify(this.toValue(this.model[this.property]) ?? null)
  }

  changed() {
    if (this.now == this.known) return // a frame did it
    this.known = this.now
    this.sentAs = explorer.send(this.tag.part, JSON.parse(this.now))
  }

  // Frames that were made before the last command was heard would undo it.
  follow() {
    const part = explorer.parts[this.tag.part]
    if (!part || this.sentAs > explorer.heard) return
    if (part == this.followed && !this.sentAs) return
    if (part.options && this.tag.kind == "toggle") this.model.labels = this.tag.values = part.options
    else if (part.options) this.model.options = part.options
    if (JSON.stringify(part.value) != this.now) this.model[this.property] = this.fromValue(part.value)
    ;[this.known, this.followed, this.sentAs] = [this.now, part, 0]
  }
}

const controls = new Map()
explorer.changed = (model) => controls.get(model)?.changed()
explorer.clicked = ({ origin: model }) => {
  const { part, sends: [name, value] } = model.tags.find((tag) => tag.sends)
  explorer.send(explorer.parts[part]?.sends ?? name, value)
}

// Bokeh wants RGBA words, with the bottom row first.
function image({ shape: [height, width, colours = 1], bytes }) {
  const words = new Uint32Array(height * width)
  const [green, blue] = colours == 3 ? [1, 2] : [0, 0]
  for (let row = 0, from = 0; row < height; row++) {
    for (let to = (height - 1 - row) * width, end = to + width; to < end; to++, from += colours) {
      words[to] = 0xff000000 | (bytes[from + blue] << 16) | (bytes[from + green] << 8) | bytes[from]
    }
  }
  return Bokeh.require("core/util/ndarray").ndarray(words, { dtype: "uint32", shape: [height, width] })
}

function showPart(model, tag, { value, options, sends, shows, query, data, ...properties }) {
  if (data) properties.data = data.image ? { ...data, image: data.image.map(image) } : data
  if (query != null) properties.value = `${location.origin}${location.pathname}?${query}`
  if (value != null && !tag.kind) properties.value = value
  if (shows != null) {
    properties.children = tag.holds.filter((child) => child.tags.some((each) => each.when == shows))
  }
  model.setv(properties)
}

async function build(layout) {
  const views = await Bokeh.embed.embed_item(layout, "page")
  explorer.document = [...views][0].model.document
  for (const model of explorer.document.all_models) {
    const tags = model.tags.filter((tag) => tag?.part)
    for (const tag of model.name && !tags.length ? [{ part: model.name }] : tags) {
      watch(tag.part, (part) => showPart(model, tag, part))
      if (tag.kind) controls.set(model, new Control(model, tag))
    }
  }
  const follow = () => controls.forEach((control) => control.follow())
  news.addEventListener("frame", follow)
  follow()
  explorer.isBuilt = true
  news.dispatchEvent(new Event("built"))
  askWhenPainted()
}
