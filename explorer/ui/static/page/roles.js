// The menu of roles above each column of an upload's preview. A frame brings its HTML.

/** @import { Session } from "#page/session.js" */
import { defineElement } from "#page/elements.js"

/** @param {Session} session */
export function defineRoleMenus(session) {
  /** @type {HTMLSelectElement | undefined} */
  let inUse
  defineElement("role-menu", (element) => {
    const menu = /** @type {HTMLSelectElement} */ (element.firstElementChild)
    menu.onchange = () => session.send("read.role", [Number(menu.name), menu.value])
    // Each new layout replaces the menus, which must not take the keyboard away.
    if (inUse?.name == menu.name) menu.focus({ preventScroll: true })
    menu.addEventListener("focus", () => { inUse = menu })
    menu.addEventListener("blur", () => setTimeout(() => {
      if (inUse == menu && menu.isConnected) inUse = undefined
    }))
    if (inUse?.name == menu.name) inUse = menu
  })
}
