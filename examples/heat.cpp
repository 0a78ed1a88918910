// usage: heat [STEPS]
// A rod cools in one enqueued loop, while the host draws a progress bar. Ctrl-C ends the loop early.
#include <algorithm>
#include <cmath>
#include <csignal>
#include <numbers>
#include <thread>

#include "example.hpp"
#include "reprise/loop.hpp"

namespace {

constexpr const char* kSource =
#include "embedded/heat.cl.inc"
    ;
constexpr cl_uint kPoints = 1023, kMiddle = kPoints / 2, kProbes = 8;

volatile std::sig_atomic_t interrupted = 0;

// A sine keeps its shape, and shrinks by one factor in every step.
double exactTemperature(cl_uint point, cl_ulong steps) {
  const double angle = std::numbers::pi / (kPoints + 1);
  return std::sin(angle * (point + 1)) * std::pow((1 + std::cos(angle)) / 2, steps);
}

void drawBar(cl_ulong done, cl_ulong all) {
  constexpr int kWidth = 40;
  std::printf("\r[%-*s] %3d%%", kWidth, std::string(done * kWidth / all, '#').c_str(),
              static_cast<int>(done * 100 / all));
  std::fflush(stdout);
}

bool cool(const std::vector<std::string>& arguments) {
  const cl_uint steps = arguments.empty() ? 2000000 : example::parseCount(arguments[0], 1, 1000000000);
  const cl_uint interval = (steps + kProbes - 1) / kProbes;
  std::printf("On %s\n", cl::Device::getDefault().getInfo<CL_DEVICE_NAME>().c_str());

  std::vector<float> start(kPoints);
  for (cl_uint i = 0; i < kPoints; ++i) start[i] = static_cast<float>(exactTemperature(i, 0));
  const cl::Program program(kSource, true);
  const cl::Buffer now = example::upload(start), next = example::upload(start);
  const cl::Buffer history = example::upload(std::vector<float>(kProbes));

  reprise::Loop loop;
  loop.add({program, "probe"}, 1, cl::NullRange, now, kMiddle, history, interval, reprise::Iteration{});
  loop.add({program, "diffuse"}, kPoints, cl::NullRange, now, next);
  const reprise::LoopRun run = loop.swap(now, next).run(steps);

  std::signal(SIGINT, [](int) { interrupted = 1; });
  for (; !run.ended(); std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    drawBar(run.iterations(), steps);
    if (interrupted != 0) run.cancel();
  }
  const cl_ulong done = run.wait();
  drawBar(done, steps);
  std::printf("\n");

  double error = 0;
  const auto probes = example::download<float>(history);
  for (cl_ulong step = 0; step < done; step += interval) {
    std::printf("step %10u  middle %.5f\n", static_cast<cl_uint>(step), probes[step / interval]);
    error = std::max(error, std::abs(probes[step / interval] - exactTemperature(kMiddle, step)));
  }
  const auto rod = example::download<float>(done % 2 == 0 ? now : next);
  for (cl_uint i = 0; i < kPoints; ++i) error = std::max(error, std::abs(rod[i] - exactTemperature(i, done)));
  // Single precision rounds each step's tiny change.
  const bool right = error < 5e-3;
  std::printf("%u steps, largest error %.1e  %s\n", static_cast<cl_uint>(done), error, right ? "right" : "WRONG");
  return right;
}

}  // namespace

int main(int argc, char** argv) { return example::exitStatusOf(cool, argc, argv); }
