// A link to #glossary, or to one of its terms, opens it over the page.

export function followGlossaryLinks() {
  const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("glossary"))
  addEventListener("click", (event) => {
    if (event.target == dialog) dialog.close() // only its backdrop is not covered by its content
    const link = event.composedPath().find((each) => each instanceof HTMLAnchorElement)
    const id = decodeURI(link?.getAttribute("href")?.match(/^#(glossary|term-.*)$/)?.[1] ?? "")
    if (!id) return
    event.preventDefault()
    dialog.querySelector(".asked")?.classList.remove("asked")
    dialog.showModal()
    const term = dialog.querySelector(`[id="${CSS.escape(id)}"]`)
    term?.classList.add("asked")
    term?.scrollIntoView({ block: "center" })
  })
}
