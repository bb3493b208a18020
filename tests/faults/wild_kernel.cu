namespace spectrad::test {

__global__ void wild_kernel(int* nowhere) {
  *nowhere = 1;
}

void launch_wild_kernel() {
  wild_kernel<<<1, 1>>>(nullptr);
}

}  // namespace spectrad::test
