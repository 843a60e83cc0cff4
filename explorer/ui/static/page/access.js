// What a keyboard and a screen reader need, and Bokeh does not give: a kept focus, and names.

/** @import { Session } from "#page/session.js" */
import { defineElement, hostsOf } from "#page/elements.js"

const FOCUSABLE = "button:enabled, select:enabled, input:enabled, a[href], [tabindex='0']"
const FIELDS = "input, select, textarea, [role=slider]"
const NAMING_PAUSE = 400 // ms between two looks at the controls
const BUILDING_TIME = 10_000 // ms after a frame, in which a slow device may still build its controls

/** Gives the element that has the focus, inside any shadow roots, or null if none has. */
export function focused() {
  let element = document.activeElement
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement
  return element instanceof HTMLElement && element != document.body ? element : null
}

/**
 * Gives the first control inside `box` that is shown, looking into shadow roots.
 * @param {Element} box
 * @returns {HTMLElement | undefined}
 */
function firstControl(box) {
  for (const element of box.shadowRoot?.querySelectorAll("*") ?? []) {
    const isControl = element instanceof HTMLElement && element.matches(FOCUSABLE)
    const found = isControl ? element.offsetParent && element : firstControl(element)
    if (found) return found
  }
}

/** @param {HTMLElement} control */
const isUsable = (control) => control.getClientRects().length > 0 && !control.matches(":disabled")

/** @param {Session} session */
export function keepFocus(session) {
  /** @type {Element[]} round the control that had the focus last, and round a drawer's button */
  let hosts = [], openerHosts = hosts, isInDrawer = false
  function note() {
    const element = focused()
    if (element && isUsable(element)) hosts = hostsOf(element)
  }
  // The focus can move within one shadow root without an event reaching the window.
  for (const name of ["focusin", "keyup", "pointerup"]) addEventListener(name, note, true)
  // A tap away from a control gives the focus up on purpose, as to put a phone's keyboard away.
  addEventListener("pointerdown", () => { hosts = [] }, true)

  // Bokeh makes a button anew whenever its label changes, and a closed drawer takes its own along.
  function restore() {
    const element = focused()
    if ((element && isUsable(element)) || !hosts.length) return
    if (!document.hasFocus()) return // the visitor may be typing in a notebook's cell
    const isDrawerGone = isInDrawer && !session.parts.drawer?.value
    if (isDrawerGone) [hosts, isInDrawer] = [openerHosts, false]
    const boxes = [...hosts, ...document.querySelectorAll("#page > *")]
    for (const box of boxes.filter((each) => each.isConnected)) {
      const control = firstControl(box)
      if (control) return control.focus({ preventScroll: true })
    }
  }
  addEventListener("painted", restore)
  addEventListener("focusout", () => setTimeout(restore, 200), true)

  // A drawer opens at the top, which on a phone may be far from the button that opened it.
  defineElement("drawer-heading", (heading) => setTimeout(() => {
    if (!isInDrawer) openerHosts = hosts
    isInDrawer = true
    heading.tabIndex = -1
    heading.focus({ preventScroll: true })
    heading.scrollIntoView({ block: "nearest" })
  }, 100))
}

/**
 * Gives names and states to the controls that have none. `ui/widgets.py` tags them with the names.
 * @param {Session} session
 */
export function nameControls(session) {
  function nameAll() {
    for (const { model, shadow_el: root } of Bokeh.index.all_views()) {
      const { name, kind } = Object.assign({}, ...model.tags)
      for (const field of name ? root?.querySelectorAll(FIELDS) ?? [] : []) field.ariaLabel = name
      for (const button of kind == "toggle" ? root?.querySelectorAll("button") ?? [] : []) {
        button.ariaPressed = String(button.classList.contains("bk-active"))
      }
      // A slider's handle says its position, which on a logarithmic scale is not its value.
      const part = model.tags.find((tag) => tag?.kind == "slider")?.part
      const handle = part && root?.querySelector("[role=slider]")
      if (handle) handle.ariaValueText = String(session.parts[part]?.value ?? "")
    }
  }
  let paintedAt = -Infinity
  addEventListener("painted", () => { paintedAt = performance.now() })
  setInterval(() => performance.now() - paintedAt < BUILDING_TIME && nameAll(), NAMING_PAUSE)
}
