// A matrix product of REAL numbers, as a loop for NumPy's matmul. kernels.c includes this twice.
//
// It lists the left side's non-zeros, and adds up their rows of the right side in registers, a
// tile of columns at a time. With no fused multiply-add, that suits dense matrices too.

typedef REAL NAMED(vector) __attribute__((vector_size(16), aligned(1)));
typedef struct { int offset; REAL value; } NAMED(entry);

#define TILE (VECTORS * 16 / (int)sizeof(REAL))
#define AT(matrix, row, column) \
  (*(REAL *)((matrix).data + (row) * (matrix).down + (column) * (matrix).across))

static void NAMED(plain)(matrix left, matrix right, matrix out, int rows, int inner, int columns) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) {
      REAL sum = 0;
      for (int k = 0; k < inner; k++) sum += AT(left, i, k) * AT(right, k, j);
      AT(out, i, j) = sum;
    }
}

static void NAMED(add_rows)(const NAMED(entry) *each, int count, const char *tile, REAL *out) {
  NAMED(vector) sums[VECTORS] = {0};
  for (const NAMED(entry) *end = each + count; each < end; each++) {
    const NAMED(vector) *row = (const NAMED(vector) *)(tile + each->offset);
    UNROLLED for (int v = 0; v < VECTORS; v++) sums[v] += each->value * row[v];
  }
  UNROLLED for (int v = 0; v < VECTORS; v++) ((NAMED(vector) *)out)[v] = sums[v];
}

// Returns a bit for each of `count` ≤ 32 neighbouring values, which is set if it is not 0.
static unsigned NAMED(nonzero_bits)(const REAL *values, int count) {
  unsigned bits = 0;
  if (count == 32 && sizeof(REAL) == 4) {
    UNROLLED for (int v = 0; v < 8; v++)
      bits |= wasm_i32x4_bitmask((v128_t)(((const floats *)values)[v] != 0)) << 4 * v;
  } else {
    for (int i = 0; i < count; i++) bits |= (unsigned)(values[i] != 0) << i;
  }
  return bits;
}

// Lists each row's non-zeros, in order. It reads `left` the way that it lies in memory.
static void NAMED(list)(matrix left, int rows, int inner, NAMED(entry) *entries, int *counts) {
  for (int i = 0; i < rows; i++) counts[i] = 0;
  if (left.across == sizeof(REAL)) {
    for (int i = 0; i < rows; i++) {
      NAMED(entry) *next = entries + i * inner;
      for (int start = 0; start < inner; start += 32) {
        unsigned bits = NAMED(nonzero_bits)(&AT(left, i, start), least(32, inner - start));
        for (; bits; bits &= bits - 1) {
          int k = start + __builtin_ctz(bits);
          *next++ = (NAMED(entry)){k * TILE * sizeof(REAL), AT(left, i, k)};
        }
      }
      counts[i] = next - (entries + i * inner);
    }
    return;
  }
  int band = left.down == sizeof(REAL) ? 32 : 1;
  for (int start = 0; start < rows; start += band)
    for (int k = 0; k < inner; k++) {
      unsigned bits = NAMED(nonzero_bits)(&AT(left, start, k), least(band, rows - start));
      for (; bits; bits &= bits - 1) {
        int i = start + __builtin_ctz(bits);
        entries[i * inner + counts[i]++] = (NAMED(entry)){k * TILE * sizeof(REAL), AT(left, i, k)};
      }
    }
}

// Copies TILE columns of `right` from `start`, with zeros past its `width`.
static void NAMED(copy_tile)(matrix right, int inner, int start, int width, REAL *tile) {
  int k = 0;
  if (width == TILE && right.across == sizeof(REAL)) {
    for (; k < inner; k++) {
      NAMED(vector) *to = (NAMED(vector) *)(tile + k * TILE);
      UNROLLED for (int v = 0; v < VECTORS; v++) to[v] = ((NAMED(vector) *)&AT(right, k, start))[v];
    }
  } else if (width == TILE && right.down == 4 && sizeof(REAL) == 4) {
    for (; k + 4 <= inner; k += 4)
      for (int j = 0; j < TILE; j += 4)
        transpose_four((char *)&AT(right, k, start + j), right.across,
                       (float *)(tile + k * TILE + j), TILE);
  }
  for (; k < inner; k++) {
    for (int j = 0; j < width; j++) tile[k * TILE + j] = AT(right, k, start + j);
    for (int j = width; j < TILE; j++) tile[k * TILE + j] = 0;
  }
}

// `entries` has room for rows × inner, `counts` for rows, and `tile` for (inner + 1) × TILE.
static void NAMED(block)(matrix left, matrix right, matrix out, int rows, int inner, int columns,
                         NAMED(entry) *entries, int *counts, REAL *tile) {
  NAMED(list)(left, rows, inner, entries, counts);
  for (int start = 0; start < columns; start += TILE) {
    int width = least(TILE, columns - start);
    NAMED(copy_tile)(right, inner, start, width, tile);
    int is_direct = width == TILE && out.across == sizeof(REAL);
    REAL *spare = tile + inner * TILE;
    for (int i = 0; i < rows; i++) {
      REAL *sums = is_direct ? &AT(out, i, start) : spare;
      NAMED(add_rows)(entries + i * inner, counts[i], (char *)tile, sums);
      if (!is_direct)
        for (int j = 0; j < width; j++) AT(out, i, start + j) = sums[j];
    }
  }
}

EXPORTED void NAMED(matmul)(char **arrays, const int *sizes, const int *steps, void *unused) {
  int rows = sizes[1], inner = sizes[2], columns = sizes[3];
  int is_tiled = rows > 1 && columns > 2 && inner > 0 && inner <= MOST_LISTED;
  int block = is_tiled ? least(rows, MOST_LISTED / inner) : 0;
  NAMED(entry) *entries = is_tiled ? malloc(block * inner * sizeof *entries) : 0;
  int *counts = is_tiled ? malloc(block * sizeof *counts) : 0;
  REAL *tile = is_tiled ? malloc((inner + 1) * TILE * sizeof *tile) : 0;
  for (int n = 0; n < sizes[0]; n++) {
    matrix left = {arrays[0] + n * steps[0], steps[3], steps[4]};
    matrix right = {arrays[1] + n * steps[1], steps[5], steps[6]};
    matrix out = {arrays[2] + n * steps[2], steps[7], steps[8]};
    if (!(entries && counts && tile)) NAMED(plain)(left, right, out, rows, inner, columns);
    else
      for (int done = 0; done < rows; done += block) {
        NAMED(block)(below(left, done), right, below(out, done), least(block, rows - done), inner,
                     columns, entries, counts, tile);
      }
  }
  free(entries), free(counts), free(tile);
}

#undef TILE
#undef AT
#undef REAL
#undef NAMED
