plait_stage(onnx USES graph library)
