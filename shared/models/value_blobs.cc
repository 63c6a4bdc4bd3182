#include "shared/models/value_blobs.h"

#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

Expected<v1::Tensor> StoreTensor(const Value& tensor, const BlobStore& blobs) {
  v1::Tensor stored;
  stored.set_element_type(tensor.type);
  stored.mutable_shape()->Assign(tensor.shape.begin(), tensor.shape.end());
  stored.set_data(TRY(blobs.Put(tensor.data.view)));
  return stored;
}

}  // namespace

Expected<v1::Value> StoreValue(const Value& value, const BlobStore& blobs) {
  v1::Value stored;
  if (value.absent) return stored;
  if (value.kind == Value::Kind::kTensor) {
    *stored.mutable_tensor() = TRY(StoreTensor(value, blobs));
  } else if (value.kind == Value::Kind::kMap) {
    *stored.mutable_map()->mutable_keys() = TRY(StoreTensor(value.elements[0], blobs));
    *stored.mutable_map()->mutable_values() = TRY(StoreTensor(value.elements[1], blobs));
  } else {
    v1::Sequence& sequence = *stored.mutable_sequence();
    for (const Value& element : value.elements) {
      *sequence.add_elements() = TRY(StoreValue(element, blobs));
    }
  }
  return stored;
}

Expected<Value> LoadTensor(const v1::Tensor& stored, const BlobStore& blobs) {
  return CheckedTensor(stored.element_type(), Sizes(stored.shape().begin(), stored.shape().end()),
                       TRY(blobs.PathOf(stored.data()).and_then(ReadWhole)));
}

Expected<Value> LoadValue(const v1::Value& stored, const BlobStore& blobs) {
  if (stored.has_tensor()) return LoadTensor(stored.tensor(), blobs);
  if (stored.has_map()) {
    const Value keys = TRY(LoadTensor(stored.map().keys(), blobs));
    return MakeMap(keys, TRY(LoadTensor(stored.map().values(), blobs)));
  }
  if (!stored.has_sequence()) return Value{.optional = true, .absent = true};
  Value sequence{.kind = Value::Kind::kSequence};
  for (const v1::Value& element : stored.sequence().elements()) {
    sequence.elements.push_back(TRY(LoadValue(element, blobs)));
    sequence.type = sequence.elements.back().type;
  }
  return sequence;
}

}  // namespace opgrid
