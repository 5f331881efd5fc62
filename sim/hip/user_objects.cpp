// User objects. The program and each graph count their own references, and an object is destroyed
// when none has any.

#include <climits>

#include "sim/engine/process.hpp"
#include "sim/hip/graph.hpp"

namespace shmemlab::sim::hip {

struct UserObject {
  explicit UserObject(std::function<void()> its_destructor)
      : destructor(std::move(its_destructor)) {}
  ~UserObject() { destructor(); }
  UserObject(const UserObject&) = delete;
  UserObject& operator=(const UserObject&) = delete;

  std::function<void()> destructor;
};

namespace {

struct UserObjects {
  std::uint64_t created = 0;
  std::map<hipUserObject_t, std::weak_ptr<UserObject>> live;
  HeldObjects held;  ///< By the program.
};

UserObjects& user_objects() { return PerProcess<UserObjects>::current(); }

void check_references(hipUserObject_t handle, unsigned count) {
  require(handle != nullptr && count != 0 && count <= INT_MAX);
}

// As in ROCm, a call on an object that is gone, or on references that are not held, does nothing.
void add_references(HeldObjects& holder, hipUserObject_t handle, unsigned count) {
  check_references(handle, count);
  const auto found = user_objects().live.find(handle);
  if (found == user_objects().live.end()) return;
  holder[handle].object = found->second.lock();
  holder[handle].count += count;
}

void drop_references(HeldObjects& holder, hipUserObject_t handle, unsigned count) {
  check_references(handle, count);
  const auto found = holder.find(handle);
  if (found == holder.end() || found->second.count < count) return;
  // The destructor may block, so the object leaves the table first.
  if ((found->second.count -= count) == 0) holder.extract(found);
}

void create_object(const Call& call, hipUserObject_t* result, hipHostNodeParams destructor,
                   unsigned count, unsigned flags) {
  require(result != nullptr && destructor.fn != nullptr && flags == hipUserObjectNoDestructorSync);
  auto* handle = pointer_of<hipUserObject_t>(++user_objects().created);
  check_references(handle, count);
  const auto object =
      std::make_shared<UserObject>([handle, destroy = action_of(call, op::Host{destructor})] {
        user_objects().live.erase(handle);
        destroy();
      });
  user_objects().live[handle] = object;
  add_references(user_objects().held, *result = handle, count);
}

void give_to_graph(Graph& graph, hipUserObject_t handle, unsigned count, unsigned flags) {
  require(flags == 0 || flags == hipGraphUserObjectMove);
  add_references(graph.objects, handle, count);
  if (flags == hipGraphUserObjectMove) drop_references(user_objects().held, handle, count);
}

}  // namespace

SHMEMLAB_HIP(hipUserObjectCreate,
             (hipUserObject_t * object, void* data, hipHostFn_t destroy, unsigned count,
              unsigned flags),
             create_object(call, object, {destroy, data}, count, flags))
SHMEMLAB_HIP(hipUserObjectRetain, (hipUserObject_t object, unsigned count),
             add_references(user_objects().held, object, count))
SHMEMLAB_HIP(hipUserObjectRelease, (hipUserObject_t object, unsigned count),
             drop_references(user_objects().held, object, count))
SHMEMLAB_HIP(hipGraphRetainUserObject,
             (hipGraph_t graph, hipUserObject_t object, unsigned count, unsigned flags),
             give_to_graph(graph_of(graph), object, count, flags))
SHMEMLAB_HIP(hipGraphReleaseUserObject, (hipGraph_t graph, hipUserObject_t object, unsigned count),
             drop_references(graph_of(graph).objects, object, count))

}  // namespace shmemlab::sim::hip
