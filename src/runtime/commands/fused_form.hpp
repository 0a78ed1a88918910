// A command buffer's kernels, compiled in the background into one executable. Any thread may use it.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "runtime/commands/command.hpp"
#include "runtime/commands/hot_loop.hpp"
#include "runtime/kernels/batch_builder.hpp"
#include "runtime/loops/fusion.hpp"

namespace reprise::runtime::commands {

class FusedForm : public std::enable_shared_from_this<FusedForm> {
 public:
  explicit FusedForm(const Commands& commands);

  // Only the first call has an effect.
  void startCompiling();
  [[nodiscard]] bool isReady() const { return ready_.load(std::memory_order_acquire); }
  // Such as "step, swap".
  [[nodiscard]] const std::string& kernelNames() const { return names_; }

  // Once it is ready: adds one launch for each command, or says why the commands must run unfused.
  [[nodiscard]] std::string pack(const Commands& commands, BatchBuilder& builder) const;
  [[nodiscard]] const executor::Executable& executable() const { return whole_ ? *whole_ : fusion_->executable(); }
  // Runs a loop of what `pack` has added: to its end, or for an even number of iterations.
  executor::Outcome run(executor::Batch& batch, const JobContext& context) const;
  // Tells the log and the report, once.
  void noteUnfused(const std::string& obstacle);

 private:
  void compile();
  void addWordKernels();
  [[nodiscard]] std::string packLaunch(const LaunchView& launch, BatchBuilder& builder) const;
  [[nodiscard]] std::string packWords(const MemoryCommand& command, BatchBuilder& builder) const;

  Routines routines_;
  std::string names_;
  bool needsWordKernels_ = false;
  std::atomic<bool> started_ = false;
  std::atomic<bool> ready_ = false;
  std::atomic<bool> noted_ = false;

  // The rest is fixed once it is ready.
  std::string obstacle_;
  std::shared_ptr<Routine> copyWords_;
  std::shared_ptr<Routine> fillWords_;
  std::shared_ptr<const Fusion> fusion_;
  std::shared_ptr<HotLoop> hot_;
  // In place of a fusion: the executable of a program with children or program-scope variables.
  std::shared_ptr<const executor::Executable> whole_;
};

}  // namespace reprise::runtime::commands
