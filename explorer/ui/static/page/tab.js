// What one tab keeps over a reload, and whether it is a duplicate of another.

/** @returns {Pick<Storage, "getItem" | "setItem" | "removeItem">} */
function availableStorage() {
  try {
    return sessionStorage
  } catch {
    const kept = new Map() // with storage blocked, only a reload is lost
    return {
      getItem: (key) => kept.get(key) ?? null,
      setItem: (key, value) => void kept.set(key, value),
      removeItem: (key) => void kept.delete(key),
    }
  }
}

export class TabStorage {
  #storage = availableStorage()
  #prefix

  /** @param {string} host a word for the kind of host, since one address may have had both */
  constructor(host) {
    this.#prefix = `${host} ${new URL(".", location.href).pathname}`
    // A duplicated tab gets a copy of the storage, but without the note that a page leaves as it goes.
    this.mayBeCopy = !this.take("left")
    addEventListener("pagehide", () => this.set("left", "yes"))
    addEventListener("pageshow", () => this.take("left"))
  }

  /** @param {string} name */
  get(name) {
    return this.#storage.getItem(`${this.#prefix} ${name}`) ?? ""
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    this.#storage.setItem(`${this.#prefix} ${name}`, value)
  }

  /**
   * Gives a value, and removes it.
   * @param {string} name
   */
  take(name) {
    const value = this.get(name)
    this.#storage.removeItem(`${this.#prefix} ${name}`)
    return value
  }
}
