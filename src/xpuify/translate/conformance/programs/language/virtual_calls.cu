// Objects with virtual functions, made by one kernel and used by another.
#include <new>

#include "../report.h"

struct Shape {
  __device__ virtual int area() const = 0;
  __device__ virtual int corners() const { return 4; }
};

struct Square : Shape {
  int side;
  __device__ Square(int side) : side(side) {}
  __device__ int area() const override { return side * side; }
};

struct Triangle : Shape {
  int side;
  __device__ Triangle(int side) : side(side) {}
  __device__ int area() const override { return side * side / 2; }
  __device__ int corners() const override { return 3; }
};

__global__ void make(int4* storage, Shape** shapes) {
  int t = threadIdx.x;
  shapes[t] = t % 3 ? (Shape*)new (storage + t) Square(t) : new (storage + t) Triangle(t);
}

__global__ void measure(Shape** shapes, int* out) {
  out[threadIdx.x] = 10 * shapes[threadIdx.x]->area() + shapes[threadIdx.x]->corners();
}

int main() {
  Buffer<int4> storage(8);
  Buffer<Shape*> shapes(8);
  Buffer<int> out(8);
  make<<<1, 8>>>(storage, shapes);
  measure<<<1, 8>>>(shapes, out);
  finish();
  list("ten areas and corners", out);
}
