// Parts that change with most frames. As Bokeh models, each change would lay out every plot again.

class PartElement extends HTMLElement {
  connectedCallback() {
    this.watching = new AbortController()
    this.start((name, show) => watch(name, show, this.watching.signal))
  }

  disconnectedCallback() {
    this.watching.abort()
  }
}

// When a text gains or loses a line, Bokeh can miss that the plots beside it have a new height.
const textHeights = new ResizeObserver((entries) => {
  if (entries.every(({ target, contentRect }) => target.height == contentRect.height)) return
  for (const { target, contentRect } of entries) target.height = contentRect.height
  requestAnimationFrame(() => Bokeh.index.roots.forEach((view) => view.compute_layout?.()))
})

customElements.define("live-text", class extends PartElement {
  start(watch) {
    textHeights.observe(this)
    this.watching.signal.onabort = () => textHeights.unobserve(this)
    watch(this.getAttribute("name"), ({ html }) => { this.innerHTML = html })
  }
})

// A drawer opens at the top, which on a phone may be far from the button that opened it.
customElements.define("in-sight", class extends HTMLElement {
  connectedCallback() {
    setTimeout(() => this.scrollIntoView({ block: "nearest" }), 100)
  }
})

// The scrubber. An arrow key moves it by a hundredth of the run, and by one step with Shift.
customElements.define("time-line", class extends PartElement {
  start(watch) {
    this.innerHTML = `<div></div><input type="range" max="0" value="0" aria-label="Step">`
    const [marks, input] = this.children
    let sentAs = 0, isHeld = false
    const seek = () => { sentAs = explorer.send("seek", input.valueAsNumber) }
    const show = () => {
      const { least, most, value } = explorer.parts.seek
      if (isHeld || sentAs > explorer.heard) return
      Object.assign(input, { min: least, max: most, value })
      const share = (step) => (100 * (step - least)) / Math.max(most - least, 1)
      marks.innerHTML = (explorer.parts["seek.marks"]?.marks ?? [])
        .filter(([step]) => step <= most)
        .map(([step, symbols]) => `<i style="left:${share(step)}%">${symbols}</i>`).join("")
    }
    input.oninput = seek
    input.onpointerdown = () => { isHeld = true }
    input.onpointerup = input.onpointercancel = input.onblur = () => { isHeld = false }
    input.onkeydown = (event) => {
      const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key]
      if (!direction) return
      event.preventDefault()
      const stride = event.shiftKey ? 1 : Math.ceil((input.max - input.min) / 100)
      if (explorer.skip) explorer.skip(direction) // a recording has only some steps
      else { input.value = input.valueAsNumber + direction * stride; seek() }
    }
    watch("seek", show)
    watch("seek.marks", () => explorer.parts.seek && show())
    news.addEventListener("frame", () => {
      if (sentAs && sentAs <= explorer.heard && !isHeld) { sentAs = 0; show() }
    }, { signal: this.watching.signal })
  }
})
