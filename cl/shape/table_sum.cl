// The tables are written once and read for weeks, so each reading comes with their checksum. A bit that has
// flipped stays flipped, and is found before anything that was computed with it is believed.

// Adds to the status the sum of each 32-bit word times an odd number that follows from its place.
KERNEL(THREADS) sumTables(global const uint4* tables, uint count, global volatile Status* status) {
  uint sum = 0;
  for (uint index = get_global_id(0); index < count; index += get_global_size(0)) {
    const uint4 terms = tables[index] * (8 * index + (uint4)(1, 3, 5, 7));
    sum += terms.x + terms.y + terms.z + terms.w;
  }
  atomic_add(&status->tableSum, sum);
}
