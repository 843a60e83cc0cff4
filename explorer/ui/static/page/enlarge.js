// A plot's button that makes it fill the window, beside the controls. `ui/style.py` has the look.

/** @import { Session } from "#page/session.js" */
import { defineElement } from "#page/elements.js"

/**
 * The Bokeh elements round `element`, from the inside out, up to its grid of cards.
 * @param {Element} element
 */
function boxesRound(element) {
  const boxes = []
  for (let box = element; !box.matches(".cards") && box.getRootNode() instanceof ShadowRoot;) {
    boxes.push(box = /** @type {ShadowRoot} */ (box.getRootNode()).host)
  }
  return boxes
}

/** @param {Session} session */
export function defineEnlarging(session) {
  defineElement("enlarge-plot", (element, removed) => {
    const name = element.getAttribute("plot") ?? ""
    const button = document.createElement("button")
    let wasBig = false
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
      }, isBig ? 30 : 0)
    }, removed)
  })
  addEventListener("keydown", ({ key }) => {
    if (key == "Escape" && session.parts.enlarged?.value) session.send("enlarge", "")
  })
}
