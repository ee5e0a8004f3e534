"""A convolutional network under float16 autocast, with a loss scaler, batch statistics and a shuffled loader."""

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(2)
torch.backends.cudnn.benchmark = True
images = torch.randn(64, 3, 8, 8)
labels = images.mean((2, 3)).argmax(1)
model = nn.Sequential(
    nn.Conv2d(3, 8, 3, padding=1),
    nn.BatchNorm2d(8),
    nn.ReLU(inplace=True),
    nn.MaxPool2d(2),
    nn.Dropout2d(0.1),
    nn.Conv2d(8, 8, 3, padding=1),
    nn.ReLU(),
    nn.Flatten(),
    nn.Dropout(0.2),
    nn.Linear(128, 3),
).to("cuda", memory_format=torch.channels_last)
optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9, nesterov=True)
scaler = torch.amp.GradScaler("cuda", init_scale=2.0**18)  # The first steps overflow, and are skipped.
for _ in range(5):
    for batch, wanted in DataLoader(TensorDataset(images, labels), batch_size=16, shuffle=True):
        with torch.autocast("cuda"):
            loss = nn.CrossEntropyLoss()(model(batch.cuda()), wanted.cuda())
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
print(f"loss {loss.item():.4f}")
