// What a tab keeps in this browser so that it survives a reload: dropped data, and a few keyframes.

const LIFETIME = 24 * 60 * 60 * 1000 // ms. The next visit removes whatever is older.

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
 * @param {string} tab
 * @returns {Promise<{ kept: Uint8Array[], keep: (slot: string, bytes?: Uint8Array) => void }>}
 */
export async function openSlots(tab) {
  try {
    const opening = indexedDB.open("rbm-explorer")
    opening.onupgradeneeded = () => opening.result.createObjectStore("slots").createIndex("at", "at")
    const database = await outcome(opening)
    let isClosed = false // as when the visitor clears the site's data
    database.onclose = () => { isClosed = true }
    const slots = () => database.transaction("slots", "readwrite").objectStore("slots")
    const own = await outcome(slots().getAll(IDBKeyRange.bound([tab], [tab, []])))
    const old = IDBKeyRange.upperBound(Date.now() - LIFETIME)
    for (const key of await outcome(slots().index("at").getAllKeys(old))) slots().delete(key)
    return {
      kept: own.map(({ bytes }) => bytes),
      keep(slot, bytes) {
        if (isClosed) return
        if (bytes) slots().put({ bytes, at: Date.now() }, [tab, slot])
        else slots().delete([tab, slot])
      },
    }
  } catch {
    return { kept: [], keep() {} } // then a reload trains again, and asks for dropped data again
  }
}
