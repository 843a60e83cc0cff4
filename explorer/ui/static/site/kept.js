// What a tab keeps in this browser so that it survives a reload: dropped data, and a few keyframes.

const LIFETIME = 24 * 60 * 60 * 1000 // ms. The next visit removes whatever is older.
const DROPPED = "dropped" // begins the names of the slots that hold the visitor's own files

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function outcome(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result)
    request.onerror = () => reject(request.error)
  })
}

/**
 * Dropped files outlast a new version of the site. What was computed from them does not.
 * @param {string} tab
 * @param {string} earlier the tab whose slots it starts with
 * @param {string} version of the site
 * @returns {Promise<{ kept: Uint8Array[], keep: (slot: string, bytes?: Uint8Array) => void }>}
 */
export async function openSlots(tab, earlier, version) {
  try {
    const opening = indexedDB.open("rbm-explorer")
    opening.onupgradeneeded = () => opening.result.createObjectStore("slots").createIndex("at", "at")
    const database = await outcome(opening)
    let isClosed = false // as when the visitor clears the site's data
    database.onclose = () => { isClosed = true }
    const slots = () => database.transaction("slots", "readwrite").objectStore("slots")
    const all = await outcome(slots().getAll(IDBKeyRange.bound([earlier], [earlier, []])))
    const own = all.filter((each) => each.version == version || each.slot.startsWith(DROPPED))
    for (const each of own) slots().put({ ...each, at: Date.now() }, [tab, each.slot])
    const old = IDBKeyRange.upperBound(Date.now() - LIFETIME)
    for (const key of await outcome(slots().index("at").getAllKeys(old))) slots().delete(key)
    return {
      kept: own.map(({ bytes }) => bytes),
      keep(slot, bytes) {
        if (isClosed) return
        if (bytes) slots().put({ bytes, slot, version, at: Date.now() }, [tab, slot])
        else slots().delete([tab, slot])
      },
    }
  } catch {
    return { kept: [], keep() {} } // then a reload trains again, and asks for dropped data again
  }
}
