FROM pytorch/pytorch:2.8.0-cuda12.8-cudnn9-devel

ENV TORCH_CUDA_ARCH_LIST="8.0;8.6;9.0"
ENV CUDA_VISIBLE_DEVICES=0

WORKDIR /app
COPY . .
RUN pip install -r requirements.txt && pip install --no-build-isolation .

CMD ["python", "train.py"]
