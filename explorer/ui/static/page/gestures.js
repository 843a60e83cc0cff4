// Keys and gestures that belong to the whole page.

/** @import { Session } from "#page/session.js" */

/**
 * The command that a key press asks for, if any.
 * @param {Pick<KeyboardEvent, "key" | "ctrlKey" | "metaKey" | "shiftKey" | "altKey">} press
 */
export function shortcut({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  if (!(ctrlKey || metaKey) || altKey) return
  if (key.toLowerCase() == "z") return shiftKey ? "redo" : "undo"
  if (key == "y" && ctrlKey) return "redo"
}

/** @param {Session} session */
export function followGestures(session) {
  let isTyping = false // until then, Ctrl+Z is the field's own
  addEventListener("beforeinput", () => { isTyping = true })
  addEventListener("focusout", () => { isTyping = false })
  addEventListener("keydown", (event) => {
    if (event.key == "Enter") isTyping = false
    const command = shortcut(event)
    if (!command || isTyping || !session.parts[command]) return
    event.preventDefault()
    if (!session.parts[command].disabled) session.send(command)
  }, { capture: true })
  addEventListener("keydown", ({ key }) => {
    if (key != "Escape" || document.querySelector("dialog[open]")) return
    if (session.parts.drawer?.value) session.send("drawer", "")
    else if (session.parts.enlarged?.value) session.send("enlarge", "")
  })
  followDrags(session)
  // Bokeh's number fields would take the wheel, and one notch could restart the run.
  addEventListener("wheel", (event) => event.stopPropagation(), { capture: true, passive: true })
}

/**
 * Tells Python while a slider is held, so that a drag is one change however slow it is.
 * @param {Session} session
 */
function followDrags(session) {
  let isHeld = false
  /** @param {boolean} holds */
  function hold(holds) {
    if (holds != isHeld && session.parts.undo) session.send("hold", holds)
    isHeld = holds
  }
  /** @param {EventTarget} target */
  const isSlider = (target) => target instanceof Element && target.matches(".noUi-base, [type=range]")
  addEventListener("pointerdown", (event) => hold(event.composedPath().some(isSlider)), true)
  // A slider sends its last value when it is let go, and that still belongs to the drag.
  for (const name of ["pointerup", "pointercancel"]) {
    addEventListener(name, () => setTimeout(() => hold(false)), true)
  }
}
