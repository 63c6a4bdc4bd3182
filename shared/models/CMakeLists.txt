# ONNX's files and messages. No operator schemas, which take long to load.
opgrid_library(models
  SOURCES bytes.cc data_files.cc model_file.cc model_writer.cc traversal.cc trial_folder.cc
          value.cc value_blobs.cc value_proto.cc
  LINKS opgrid_blobs opgrid_records opgrid_tensors ONNX::onnx_proto)
