// Parts that change with most frames. As Bokeh models, each change would lay out every plot again.

/** @import { Session } from "#page/session.js" */

/** @type {Record<string, number | undefined>} */
const ARROWS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }

/**
 * @param {string} name
 * @param {(element: HTMLElement, removed: AbortSignal) => void} setUp called whenever one is shown
 */
export function defineElement(name, setUp) {
  customElements.define(name, class extends HTMLElement {
    #shown = new AbortController()

    connectedCallback() {
      this.#shown = new AbortController()
      setUp(this, this.#shown.signal)
    }

    disconnectedCallback() {
      this.#shown.abort()
    }
  })
}

/**
 * Gives the Bokeh elements round `element`, from the inside out.
 * @param {Node} element
 */
export function hostsOf(element) {
  const hosts = []
  for (let root = element.getRootNode(); root instanceof ShadowRoot; root = root.host.getRootNode()) {
    hosts.push(root.host)
  }
  return hosts
}

/** @param {Session} session */
export function defineElements(session) {
  const textHeights = heightObserver()
  addEventListener("relayout", layOutAgain)
  defineElement("live-text", (element, removed) => {
    textHeights.observe(element)
    removed.onabort = () => textHeights.unobserve(element)
    const name = element.getAttribute("name") ?? ""
    session.watch(name, ({ html = "" }) => { element.innerHTML = html }, removed)
  })
  defineElement("command-link", (element) => {
    const link = Object.assign(document.createElement("a"), { href: "", text: element.textContent })
    link.onclick = (event) => {
      event.preventDefault()
      session.send(element.getAttribute("sends") ?? "", element.getAttribute("value") || null)
    }
    element.replaceChildren(link)
  })
  defineElement("time-line", (element, removed) => scrubber(session, element, removed))
}

function layOutAgain() {
  if (!("Bokeh" in window)) return // a page's first words are shown before it has loaded
  requestAnimationFrame(() => Bokeh.index.roots.forEach((view) => view.compute_layout?.()))
}

// When a text gains or loses a line, Bokeh can miss that the plots beside it have a new height.
function heightObserver() {
  /** @type {WeakMap<Element, number>} */
  const heights = new WeakMap()
  return new ResizeObserver((entries) => {
    if (entries.every((entry) => heights.get(entry.target) == entry.contentRect.height)) return
    for (const { target, contentRect } of entries) heights.set(target, contentRect.height)
    layOutAgain()
  })
}

/**
 * An arrow key moves it by a hundredth of the run, and by one step with Shift.
 * @param {Session} session
 * @param {HTMLElement} element
 * @param {AbortSignal} removed
 */
function scrubber(session, element, removed) {
  element.innerHTML = `<div></div><input type="range" max="0" value="0" aria-label="Step">`
  const marks = element.children[0], input = /** @type {HTMLInputElement} */ (element.children[1])
  let sentAs = 0, isHeld = false

  function seek() {
    sentAs = session.send("seek", input.valueAsNumber)
  }
  function show() {
    if (!session.parts.seek || isHeld || sentAs > session.heard) return
    const { least, most, value } = session.parts.seek
    Object.assign(input, { min: least, max: most, value })
    const percentAStep = 100 / Math.max(most - least, 1)
    marks.innerHTML = (session.parts["seek.marks"]?.marks ?? [])
      .filter(([step]) => step <= most)
      .map(([step, symbols]) => `<i style="left:${(step - least) * percentAStep}%">${symbols}</i>`)
      .join("")
  }

  input.oninput = seek
  input.onpointerdown = () => { isHeld = true }
  input.onpointerup = input.onpointercancel = input.onblur = () => { isHeld = false }
  input.onkeydown = (event) => {
    const direction = ARROWS[event.key]
    if (!direction) return
    event.preventDefault()
    if (session.transport.skip) return session.transport.skip(direction)
    const stride = event.shiftKey ? 1 : Math.ceil((Number(input.max) - Number(input.min)) / 100)
    input.value = String(input.valueAsNumber + direction * stride)
    seek()
  }
  session.watch("seek", show, removed)
  session.watch("seek.marks", show, removed)
  session.addEventListener("frame", () => {
    if (sentAs && sentAs <= session.heard && !isHeld) { sentAs = 0; show() }
  }, { signal: removed })
}
