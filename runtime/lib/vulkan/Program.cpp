//===- Program.cpp - Loads a program, and runs its parts ------------------===//

#include "GPU.h"
#include "Pipelines.h"

#include <algorithm>
#include <array>
#include <cstring>

using namespace xlart;
using namespace xlart::vulkan;
using namespace xlart::abi::vulkan;

namespace {

struct LoadedPart {
  /// For each command; null for a copy.
  std::vector<VkDescriptorSet> sets;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  /// Made for the first profile: the commands one by one, between timestamps.
  VkCommandBuffer timedCommands = VK_NULL_HANDLE;
  VkQueryPool timestamps = VK_NULL_HANDLE;
};

class LoadedProgram final : public GPU {
public:
  LoadedProgram(const Program &program, const std::shared_ptr<Driver> &driver,
                const PhysicalDevice &physical)
      : program(program), name(physical.getName()), device(driver, physical) {}
  void load();

  const char *getName() const override { return name.c_str(); }
  XlakitStatus run(int64_t number, void *const *buffers,
                   XlakitProfiler profiler, void *user) noexcept override;

private:
  const Buffer &get(Pool pool) const { return pools[static_cast<int>(pool)]; }
  void uploadWeights(uint64_t chunkBytes);
  VkDescriptorPool makeDescriptorPool();
  VkDescriptorSet bind(const Command &command, VkDescriptorPool pool);

  void addBarrier(VkCommandBuffer commands, bool forHost = false);
  void addCopy(VkCommandBuffer commands, const ByteRange &from,
               const ByteRange &to);
  VkCommandBuffer record(const Part &part, const LoadedPart &loaded);
  void runTimed(const Part &part, LoadedPart &loaded, XlakitProfiler profiler,
                void *user);

  const Program &program;
  std::string name;
  Device device;
  std::array<Buffer, 3> pools;
  std::vector<Pipeline> pipelines;
  std::vector<LoadedPart> parts;
};

} // namespace

//===----------------------------------------------------------------------===//
// Commands
//===----------------------------------------------------------------------===//

void LoadedProgram::addBarrier(VkCommandBuffer commands, bool forHost) {
  VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  VkAccessFlags writes =
      VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  VkAccessFlags reads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;
  VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                          .srcAccessMask = writes,
                          .dstAccessMask =
                              reads | writes |
                              (forHost ? VK_ACCESS_HOST_READ_BIT : 0)};
  device.vkCmdPipelineBarrier(
      commands, stages, stages | (forHost ? VK_PIPELINE_STAGE_HOST_BIT : 0), 0,
      1, &barrier, 0, nullptr, 0, nullptr);
}

void LoadedProgram::addCopy(VkCommandBuffer commands, const ByteRange &from,
                            const ByteRange &to) {
  VkBufferCopy region{from.offset, to.offset, from.bytes};
  device.vkCmdCopyBuffer(commands, get(from.pool).handle, get(to.pool).handle,
                         1, &region);
}

VkCommandBuffer LoadedProgram::record(const Part &part,
                                      const LoadedPart &loaded) {
  return device.record([&](VkCommandBuffer commands) {
    uint32_t done = 0;
    auto addTimestamp = [&] {
      device.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                 loaded.timestamps, done);
    };
    if (loaded.timestamps) {
      device.vkCmdResetQueryPool(commands, loaded.timestamps, 0,
                                 part.commands.count + 1);
      addTimestamp();
    }
    for (const Command &command : part.commands.in(program)) {
      if (command.needsBarrier || loaded.timestamps)
        addBarrier(commands);
      if (command.kernel == kCopy) {
        std::span<const ByteRange> ranges = command.ranges.in(program);
        addCopy(commands, ranges[0], ranges[1]);
      } else {
        const Pipeline &pipeline = pipelines[command.kernel];
        device.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                 pipeline.handle);
        device.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                       pipeline.layout, 0, 1,
                                       &loaded.sets[done], 0, nullptr);
        device.vkCmdDispatch(commands, command.workgroups[0],
                             command.workgroups[1], 1);
      }
      ++done;
      if (loaded.timestamps)
        addTimestamp();
    }
    // For the host, and for whichever part comes next.
    addBarrier(commands, /*forHost=*/true);
  });
}

//===----------------------------------------------------------------------===//
// Loading
//===----------------------------------------------------------------------===//

void LoadedProgram::uploadWeights(uint64_t chunkBytes) {
  std::span<const char> weights = program.weights.in(program);
  for (uint64_t done = 0; done < weights.size(); done += chunkBytes) {
    uint64_t bytes = std::min(chunkBytes, weights.size() - done);
    std::memcpy(get(Pool::Staging).data, &weights[done], bytes);
    device.run(device.record([&](VkCommandBuffer commands) {
      addCopy(commands, {Pool::Staging, 0, bytes},
              {Pool::Weights, done, bytes});
      addBarrier(commands);
    }));
  }
}

VkDescriptorPool LoadedProgram::makeDescriptorPool() {
  uint32_t commands = 0;
  for (const Part &part : program.parts.in(program))
    commands += part.commands.count;
  VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                            commands *
                                std::max<uint32_t>(program.maxBindings, 1)};
  return device.make(device.vkCreateDescriptorPool,
                     device.vkDestroyDescriptorPool,
                     {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                      .maxSets = commands,
                      .poolSizeCount = 1,
                      .pPoolSizes = &size},
                     "bind the buffers");
}

VkDescriptorSet LoadedProgram::bind(const Command &command,
                                    VkDescriptorPool pool) {
  VkDescriptorSet set = VK_NULL_HANDLE;
  if (command.kernel == kCopy)
    return set;
  VkDescriptorSetAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = pool,
      .descriptorSetCount = 1,
      .pSetLayouts = &pipelines[command.kernel].bindings};
  check(device.vkAllocateDescriptorSets(device.handle, &info, &set),
        "bind the buffers");
  uint32_t binding = 0;
  for (const ByteRange &range : command.ranges.in(program)) {
    VkDescriptorBufferInfo buffer{get(range.pool).handle, range.offset,
                                  range.bytes};
    VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                               .dstSet = set,
                               .dstBinding = binding++,
                               .descriptorCount = 1,
                               .descriptorType =
                                   VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                               .pBufferInfo = &buffer};
    device.vkUpdateDescriptorSets(device.handle, 1, &write, 0, nullptr);
  }
  return set;
}

void LoadedProgram::load() {
  constexpr uint64_t kChunkBytes = 4 << 20;
  uint64_t stagingBytes = std::max(
      program.stagingBytes, std::min(program.weights.count, kChunkBytes));
  device.open(program.needsInt64);
  pools = {device.allocate(program.weights.count, false, "the weights"),
           device.allocate(program.arenaBytes, false, "the tensors"),
           device.allocate(stagingBytes, true, "transfers")};
  uploadWeights(stagingBytes);
  pipelines = makePipelines(device, program);
  VkDescriptorPool pool = makeDescriptorPool();
  for (const Part &part : program.parts.in(program)) {
    LoadedPart &loaded = parts.emplace_back();
    for (const Command &command : part.commands.in(program))
      loaded.sets.push_back(bind(command, pool));
    loaded.commands = record(part, loaded);
  }
}

XlakitStatus GPU::create(const Program &program, int32_t device,
                         std::unique_ptr<GPU> &gpu) {
  return guard([&] {
    std::shared_ptr<Driver> driver = Driver::get();
    auto loaded = std::make_unique<LoadedProgram>(
        program, driver, driver->choose(program, device));
    loaded->load();
    gpu = std::move(loaded);
    return XLAKIT_OK;
  });
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

void LoadedProgram::runTimed(const Part &part, LoadedPart &loaded,
                             XlakitProfiler profiler, void *user) {
  const char *action = "time the kernels";
  uint32_t bits = device.physical.timestampBits;
  if (bits == 0)
    throw Failure{XLAKIT_DEVICE_FAILED,
                  "can't time the kernels: the GPU has no timestamps"};
  std::vector<uint64_t> ticks(part.commands.count + 1);
  if (!loaded.timedCommands) {
    loaded.timestamps =
        device.make(device.vkCreateQueryPool, device.vkDestroyQueryPool,
                    {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                     .queryCount = static_cast<uint32_t>(ticks.size())},
                    action);
    loaded.timedCommands = record(part, loaded);
  }
  device.run(loaded.timedCommands);
  check(device.vkGetQueryPoolResults(
            device.handle, loaded.timestamps, 0, ticks.size(),
            std::span(ticks).size_bytes(), ticks.data(), sizeof ticks[0],
            VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        action);
  double period = device.physical.properties.limits.timestampPeriod;
  const uint64_t *tick = ticks.data();
  for (const Command &command : part.commands.in(program)) {
    // The counter may have wrapped.
    uint64_t elapsed = (tick[1] - tick[0]) & UINT64_MAX >> (64 - bits);
    XlakitEvent event{
        command.node.in(program).data(), command.kind.in(program).data(),
        static_cast<int64_t>(static_cast<double>(elapsed) * period),
        command.flops, command.bytes};
    profiler(user, &event);
    ++tick;
  }
}

XlakitStatus LoadedProgram::run(int64_t number, void *const *buffers,
                                XlakitProfiler profiler, void *user) noexcept {
  return guard([&] {
    const Part &part = program.parts.in(program)[number];
    char *staging = get(Pool::Staging).data;
    for (const ByteRange &input : part.inputs.in(program))
      std::memcpy(staging + input.offset, *buffers++, input.bytes);
    if (profiler)
      runTimed(part, parts[number], profiler, user);
    else
      device.run(parts[number].commands);

    uint32_t failed = kNoFailure;
    if (part.checks.count > 0)
      std::memcpy(&failed, staging + part.statusOffset, sizeof failed);
    if (failed < part.checks.count) {
      const Check &check = part.checks.in(program)[failed];
      return fail(XLAKIT_NODE_FAILED, check.message.in(program).data(),
                  check.node.in(program).data());
    }
    for (const ByteRange &output : part.outputs.in(program))
      std::memcpy(*buffers++, staging + output.offset, output.bytes);
    return XLAKIT_OK;
  });
}
