// A plot's button that makes it fill the window, beside the controls. `ui/style.py` has the look.

/** @import { Session } from "#page/session.js" */
import { defineElement, hostsOf } from "#page/elements.js"

const HEADING_PIXELS = 36

/**
 * The Bokeh elements round `element`, from the inside out, up to its grid of cards.
 * @param {Element} element
 */
function boxesRound(element) {
  const boxes = hostsOf(element), grid = boxes.findIndex((box) => box.matches(".cards"))
  return grid < 0 ? boxes : boxes.slice(0, grid + 1)
}

/**
 * Gives a function that tells Python the size of a plot's card, so that a mosaic can fill it.
 * @param {Session} session
 * @param {Element} element the plot's button
 */
function shapeReporter(session, element) {
  return () => {
    const { clientWidth, clientHeight } = boxesRound(element)[1]
    if (!session.isConnected || !clientWidth) return
    session.send("enlarged.aspect", [clientWidth, clientHeight - HEADING_PIXELS])
  }
}

/** @param {Session} session */
export function defineEnlarging(session) {
  defineElement("enlarge-plot", (element, removed) => {
    const name = element.getAttribute("plot") ?? ""
    const button = document.createElement("button")
    let wasBig = false
    const reportShape = shapeReporter(session, element)
    const resizing = new ResizeObserver(reportShape)
    removed.addEventListener("abort", () => resizing.disconnect())
    session.addEventListener("connection", () => wasBig && reportShape(), { signal: removed })
    button.onclick = () => session.send("enlarge", name)
    session.watch("enlarged", ({ value, options }) => {
      const isBig = value == name
      button.textContent = isBig ? "Shrink" : "⤢"
      button.title = button.ariaLabel = isBig ? "Shrink" : `Enlarge ${name}`
      if (options?.includes(name) && !button.isConnected) element.replaceChildren(button)
      if (isBig == wasBig) return
      wasBig = isBig
      // Bokeh builds a card before it puts it in its grid. The old plot must also go first.
      setTimeout(() => {
        for (const box of boxesRound(element).slice(1)) box.toggleAttribute("data-big", isBig)
        dispatchEvent(new Event("relayout"))
        if (isBig) resizing.observe(boxesRound(element)[1])
        else resizing.disconnect()
      }, isBig ? 30 : 0)
    }, removed)
  })
}
