// Shows the step of a lesson that the address names, and tells Python to run it.

/** @import { Session } from "#page/session.js" */
import { defineElement } from "#page/elements.js"

/** @param {Session} session */
export function defineLesson(session) {
  defineElement("lesson-steps", (lesson, removed) => {
    const sections = [...lesson.querySelectorAll("section")]
    let shown = sections[0], sentAs = 0

    function showStep() {
      const addressed = sections.find(({ dataset }) => encodeURI(`#${dataset.step}`) == location.hash)
      shown = addressed ?? sections[0]
      for (const section of sections) section.hidden = section != shown
      sentAs = 0
      followRun()
    }
    // Also after a lost connection or an Undo, the run must be that of the words on the screen.
    function followRun() {
      const { lesson: running, "explore-link": link } = session.parts
      const isRunning = running?.value == shown.dataset.step
      lesson.toggleAttribute("data-live", isRunning && Boolean(running?.is_drawn))
      if (isRunning && link) shown.querySelector(".explore-link")?.setAttribute("href", `./?${link.query}`)
      if (isRunning || !session.isConnected || sentAs) return
      sentAs = session.send("lesson", JSON.parse(shown.dataset.command ?? ""))
    }

    const options = { signal: removed }
    addEventListener("hashchange", () => {
      showStep()
      scrollTo(0, 0)
      shown.querySelector("h1")?.focus({ preventScroll: true })
    }, options)
    session.addEventListener("connection", () => { sentAs = 0; followRun() }, options)
    session.addEventListener("frame", () => {
      if (session.parts.lesson?.value == shown.dataset.step) sentAs = 0
      followRun()
    }, options)
    showStep()
  })
}
