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
  // Bokeh's number fields would take the wheel, and one notch could restart the run.
  addEventListener("wheel", (event) => event.stopPropagation(), { capture: true, passive: true })
}
