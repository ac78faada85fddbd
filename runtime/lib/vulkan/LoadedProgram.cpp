//===- LoadedProgram.cpp - Runs the parts of one instance -----------------===//

#include "LoadedProgram.h"

using namespace xlart;
using namespace xlart::vulkan;
using abi::vulkan::kCopy;

//===----------------------------------------------------------------------===//
// Loading
//===----------------------------------------------------------------------===//

Shortcuts LoadedProgram::findShortcuts() const {
  // There any transfer may become a copy from or to the application's buffer.
  if (device.isLent)
    return {};
  // A kernel's scattered stores cross a bus more slowly than a copy does.
  constexpr uint64_t kMaxBytesOverBus = 16 << 10;
  const Buffer &arena = pools[static_cast<int>(Pool::Arena)];
  return {.hostWritesArena = arena.data != nullptr,
          .hostReadsArena = arena.isCached,
          .maxStagedWriteBytes =
              device.physical.is(VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU)
                  ? UINT64_MAX
                  : kMaxBytesOverBus};
}

VkDescriptorBufferInfo LoadedProgram::locate(const ByteRange &range) const {
  return {pools[static_cast<int>(range.pool)].handle, range.offset,
          range.bytes};
}

char *LoadedProgram::getData(const Transfer &transfer) const {
  return pools[static_cast<int>(transfer.range.pool)].data +
         transfer.range.offset;
}

VkDescriptorPool LoadedProgram::makeDescriptorPool() {
  // Neither count may be 0.
  uint32_t sets = 1;
  VkDescriptorPoolSize buffers{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
  for (const Part &part : parts)
    for (const Command &command : part.commands) {
      ++sets;
      buffers.descriptorCount += command.ranges.size();
    }
  return resources.make(device.vkCreateDescriptorPool,
                        device.vkDestroyDescriptorPool,
                        {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                         .maxSets = sets,
                         .poolSizeCount = 1,
                         .pPoolSizes = &buffers},
                        "bind the buffers");
}

Step LoadedProgram::bind(const Command &command, VkDescriptorPool pool) const {
  Step step{.needsBarrier = command.needsBarrier != 0,
            .workgroups = {command.workgroups[0], command.workgroups[1]}};
  if (command.kernel == kCopy) {
    if (!command.ranges.empty()) {
      step.source = locate(command.ranges[0]);
      step.target = locate(command.ranges[1]);
    }
    return step;
  }
  step.pipeline = &shared->pipelines[command.kernel];
  VkDescriptorSetAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = pool,
      .descriptorSetCount = 1,
      .pSetLayouts = &step.pipeline->bindings};
  check(device.vkAllocateDescriptorSets(device.handle, &info, &step.bindings),
        "bind the buffers");
  uint32_t binding = 0;
  for (const ByteRange &range : command.ranges) {
    VkDescriptorBufferInfo buffer = locate(range);
    VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                               .dstSet = step.bindings,
                               .dstBinding = binding++,
                               .descriptorCount = 1,
                               .descriptorType =
                                   VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                               .pBufferInfo = &buffer};
    device.vkUpdateDescriptorSets(device.handle, 1, &write, 0, nullptr);
  }
  return step;
}

LoadedProgram::LoadedProgram(const Program &program, Choice choice)
    : program(program), shared(SharedProgram::get(program, choice)),
      device(*shared->device), name(device.physical.getName()),
      resources(device), spare(resources.makeCommandBuffer()) {
  pools = {shared->weights,
           resources.allocate(Pool::Arena, program.arenaBytes)};
  Shortcuts shortcuts = findShortcuts();
  uint64_t stagingBytes = 0;
  for (const abi::vulkan::Part &stored : program.read(program.parts))
    for (const Command &command :
         parts.emplace_back(program, stored, shortcuts).commands)
      for (const ByteRange &range : command.ranges)
        if (range.pool == Pool::Staging)
          stagingBytes = std::max(stagingBytes, range.offset + range.bytes);
  pools[static_cast<int>(Pool::Staging)] =
      resources.allocate(Pool::Staging, stagingBytes);

  VkDescriptorPool pool = makeDescriptorPool();
  for (LoadedPart &part : parts) {
    for (const Command &command : part.commands)
      part.steps.push_back(bind(command, pool));
    part.recorded = resources.makeCommandBuffer();
    record(device, part.recorded, part.steps);
  }
}

XlakitStatus GPU::create(const abi::vulkan::Program &program, Choice device,
                         std::unique_ptr<GPU> &gpu) {
  return guard([&] {
    gpu = std::make_unique<LoadedProgram>(Program(program), device);
    return XLAKIT_OK;
  });
}

//===----------------------------------------------------------------------===//
// Profiles
//===----------------------------------------------------------------------===//

void LoadedProgram::runTimed(LoadedPart &part, std::span<const Step> steps,
                             Times &times) {
  const char *action = "time the kernels";
  uint32_t bits = device.physical.timestampBits;
  if (bits == 0)
    throw Failure{XLAKIT_DEVICE_FAILED,
                  "can't time the kernels: the GPU has no timestamps"};
  std::vector<uint64_t> ticks(steps.size() + 1);
  if (!part.timestamps)
    part.timestamps =
        resources.make(device.vkCreateQueryPool, device.vkDestroyQueryPool,
                       {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                        .queryCount = static_cast<uint32_t>(ticks.size())},
                       action);
  record(device, spare, steps, part.timestamps);
  resources.run(spare);
  check(device.vkGetQueryPoolResults(
            device.handle, part.timestamps, 0, ticks.size(),
            std::span(ticks).size_bytes(), ticks.data(), sizeof ticks[0],
            VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        action);
  double period = device.physical.properties.limits.timestampPeriod;
  for (size_t i = 0; i < steps.size(); ++i) {
    // The counter may have wrapped.
    uint64_t elapsed = (ticks[i + 1] - ticks[i]) & UINT64_MAX >> (64 - bits);
    times[i] += std::chrono::nanoseconds(
        static_cast<int64_t>(static_cast<double>(elapsed) * period));
  }
}

void LoadedProgram::report(const Part &part, const Times &times,
                           XlakitProfiler profiler, void *user) const {
  for (size_t i = 0; i < times.size(); ++i) {
    const Command &command = part.commands[i];
    XlakitEvent event{program.read(command.node).data(),
                      program.read(command.kind).data(), times[i].count(),
                      command.flops, command.bytes};
    profiler(user, &event);
  }
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

const Loan *LoadedProgram::findLoan(const void *address) const {
  auto loan = std::ranges::find(loans, address, &Loan::address);
  return loan == loans.end() ? nullptr : &*loan;
}

/// Returns the steps of `part`, with the application's buffers in the place of
/// the staging buffer.
std::vector<Step> LoadedProgram::useLoans(const LoadedPart &part,
                                          void *const *buffers) const {
  std::vector<Step> steps = part.steps;
  auto use = [&](VkDescriptorBufferInfo &staged) {
    if (const Loan *loan = findLoan(*buffers++))
      staged = {loan->buffer.buffer, loan->buffer.offset, staged.range};
  };
  for (const Transfer &input : part.inputs)
    use(steps[input.command].source);
  for (const Transfer &output : part.outputs)
    use(steps[output.command].target);
  return steps;
}

XlakitStatus LoadedProgram::run(int64_t number, void *const *buffers,
                                XlakitProfiler profiler, void *user) noexcept {
  return guard([&] {
    LoadedPart &part = parts[number];
    // The host's share of a transfer counts towards its command.
    Times times(profiler ? part.commands.size() : 0);
    auto copy = [&](const Transfer &transfer, void *target,
                    const void *source) {
      using Clock = std::chrono::steady_clock;
      Clock::time_point start = profiler ? Clock::now() : Clock::time_point();
      std::memcpy(target, source, transfer.range.bytes);
      if (profiler)
        times[transfer.command] += Clock::now() - start;
    };

    void *const *buffer = buffers;
    for (const Transfer &input : part.inputs)
      if (const void *data = *buffer++; !findLoan(data))
        copy(input, getData(input), data);
    if (profiler) {
      runTimed(part, useLoans(part, buffers), times);
    } else if (loans.empty()) {
      resources.run(part.recorded);
    } else {
      // Each time, since an equal handle may by now be another buffer.
      record(device, spare, useLoans(part, buffers));
      resources.run(spare);
    }
    for (const Transfer &output : part.outputs)
      if (void *data = *buffer++; !findLoan(data))
        copy(output, data, getData(output));
    report(part, times, profiler, user);

    uint32_t failed = abi::vulkan::kNoFailure;
    if (part.status)
      std::memcpy(&failed, getData(*part.status), sizeof failed);
    if (failed >= part.checks.size())
      return XLAKIT_OK;
    return fail(XLAKIT_NODE_FAILED,
                program.read(part.checks[failed].message).data(),
                program.read(part.checks[failed].node).data());
  });
}
