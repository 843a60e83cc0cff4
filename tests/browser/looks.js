// What is wrong with a page as it is drawn now. `walker.py` evaluates this function.

/* global Bokeh, document, explorer, getComputedStyle, innerWidth */

() => {
  const faults = [], pen = document.createElement("canvas").getContext("2d")
  const isShown = ({ el }) => el.checkVisibility()
  const plots = [...Bokeh.index.all_views()].filter((view) => view.model.type == "Plot" && isShown(view))
  const isIdle = ["training", "stopped"].includes(explorer.parts.facts?.status)
    && document.title.startsWith("Recording")

  function clippedWords({ model, frame, el, base_font_size: base }) {
    const clipped = []
    for (const { glyph, data_source: { data } } of model.renderers) {
      if (glyph.type != "Text") continue
      const size = glyph.text_font_size.value
      const pixels = parseFloat(size) * (size.endsWith("em") ? base : 1)
      pen.font = `${glyph.text_font_style.value} ${pixels}px ${glyph.text_font.value}`
      const share = { left: 0, center: 0.5, right: 1 }[glyph.text_align.value]
      for (const [place, text] of [...data.text].entries()) {
        const width = Math.max(...text.split("\n").map((line) => pen.measureText(line).width))
        const left = frame.x_scale.compute(data.x[place]) - share * width
        if (left < -1 || left + width > el.clientWidth + 1) clipped.push(text)
      }
    }
    return clipped
  }

  for (const view of plots) {
    const { name, renderers } = view.model, box = view.el.getBoundingClientRect()
    const spoken = view.el.getAttribute("aria-label") ?? ""
    const hasMarks = renderers.some(({ data_source: source }) => source.get_length())
    const mayBeEmpty = isIdle || spoken.includes("nothing to show") || name == "returns"
    if (box.width < 30 || box.height < 20) faults.push(`${name} has no room`)
    else if (box.left < -1 || box.right > innerWidth + 1) faults.push(`${name} is off the screen`)
    else if (!hasMarks && !mayBeEmpty) faults.push(`${name} is blank`)
    else if (hasMarks && !spoken) faults.push(`${name} has no text alternative`)
    else faults.push(...clippedWords(view).map((text) => `${name} cuts off "${text}"`))
  }
  const hasPlots = explorer.parts.enlarged?.options?.length
  if (hasPlots && !plots.length) faults.push("no plot is shown")
  if (/went wrong|fault in the explorer|could not be read/.test(explorer.parts.notice?.html)) {
    faults.push(explorer.parts.notice.html)
  }
  if (getComputedStyle(document.getElementById("page")).opacity != "1") faults.push("it is inert")
  return faults
}
